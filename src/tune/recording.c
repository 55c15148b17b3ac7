#include "tune/recording.h"

#include <string.h>

static int by_index(const void *a, const void *b)
{
    int64_t first = ((const RecordedPoint *)a)->index, second = ((const RecordedPoint *)b)->index;
    return (first > second) - (first < second);
}

Point recording_point(const Recording *recording, int64_t index)
{
    Point point = {0};
    for (size_t i = recording->tunables.count; i-- > 0;) {
        int64_t count = (int64_t)recording->tunables.items[i].values.count;
        point.choice[FIRST_TUNABLE_DIMENSION + i] = (uint16_t)(index % count);
        index /= count;
    }
    return point;
}

const RecordedPoint *recording_find(const Recording *recording, const Point *point)
{
    RecordedPoint wanted = {0};
    for (size_t i = 0; i < recording->tunables.count; i++)
        wanted.index = wanted.index * (int64_t)recording->tunables.items[i].values.count +
                       point->choice[FIRST_TUNABLE_DIMENSION + i];
    return bsearch(&wanted, recording->points.items, recording->points.count, sizeof wanted,
                   by_index);
}

static bool was_recorded(const void *recording, const Point *point)
{
    return recording_find(recording, point) != NULL;
}

Space recording_space(const Recording *recording)
{
    Space space = {.dimension_count = FIRST_TUNABLE_DIMENSION + recording->tunables.count,
                   .fits = was_recorded,
                   .context = recording};
    for (size_t i = 0; i < space.dimension_count; i++) {
        Dimension *dimension = &space.dimensions[i];
        dimension->extent =
            i == VARIANT_DIMENSION
                ? 1
                : recording->tunables.items[i - FIRST_TUNABLE_DIMENSION].values.count;
        for (size_t choice = 0; choice < dimension->extent; choice++)
            vector_push(&dimension->allowed, (uint16_t)choice);
    }
    return space;
}

typedef VECTOR(const cJSON *) Lines;

// Where the value is, or belongs.
static size_t place_of(const RecordedTunable *tunable, int64_t value)
{
    size_t place = 0;
    while (place < tunable->values.count && tunable->values.items[place] < value)
        place++;
    return place;
}

static RecordedTunable tunable_from(const Lines *lines, const char *name)
{
    RecordedTunable tunable = {xstrdup(name)};
    vector_each (line, lines) {
        int64_t value = json_integer(json_get(*line, "config"), name);
        size_t place = place_of(&tunable, value), after = tunable.values.count - place;
        if (after > 0 && tunable.values.items[place] == value)
            continue;
        vector_push(&tunable.values, 0);
        memmove(&tunable.values.items[place + 1], &tunable.values.items[place],
                after * sizeof value);
        tunable.values.items[place] = value;
    }
    return tunable;
}

static Recording recording_from(const Lines *lines)
{
    const cJSON *first = lines->items[0], *member;
    Recording recording = {xstrdup(json_string(first, "device")),
                           xstrdup(json_string(first, "layer")),
                           xstrdup(json_string(first, "kernel")), .default_index = NO_DEFAULT};
    cJSON_ArrayForEach (member, json_get(first, "config"))
        if (recording.tunables.count < MAX_TUNABLES)
            vector_push(&recording.tunables, tunable_from(lines, member->string));
    // Of two lines for one configuration, the later counts.
    Map seen = {0};
    for (size_t i = lines->count; i-- > 0;) {
        uint64_t index = 0;
        vector_each (tunable, &recording.tunables)
            index =
                index * tunable->values.count +
                place_of(tunable, json_integer(json_get(lines->items[i], "config"), tunable->name));
        if (json_bool(lines->items[i], "default"))
            recording.default_index = (int64_t)index;
        char *key = xasprintf("%llu", (unsigned long long)index);
        if (!map_get(&seen, key, NULL))
            vector_push(&recording.points,
                        (RecordedPoint){(int64_t)index, json_number(lines->items[i], "time_us")});
        map_set(&seen, key, 0);
        free(key);
    }
    map_free(&seen);
    vector_sort(&recording.points, by_index);
    return recording;
}

void recordings_from_lines(const cJSON *lines, Recordings *recordings)
{
    VECTOR(Lines) groups = {0};
    Map positions = {0};
    const cJSON *line;
    cJSON_ArrayForEach (line, lines) {
        char *key = xasprintf("%s\n%s\n%s\n%s\n%s", json_string(line, "device"),
                              json_string(line, "driver"), json_string(line, "layer"),
                              json_string(line, "kernel"), json_string(line, "fingerprint"));
        size_t position = groups.count;
        if (!map_get(&positions, key, &position)) {
            map_set(&positions, key, position);
            vector_push(&groups, (Lines){0});
        }
        vector_push(&groups.items[position], line);
        free(key);
    }
    vector_each (group, &groups) {
        vector_push(recordings, recording_from(group));
        vector_free(group);
    }
    vector_free(&groups);
    map_free(&positions);
}

void recordings_free(Recordings *recordings)
{
    vector_each (recording, recordings) {
        vector_each (tunable, &recording->tunables) {
            free(tunable->name);
            vector_free(&tunable->values);
        }
        vector_free(&recording->tunables);
        vector_free(&recording->points);
        free(recording->device);
        free(recording->layer);
        free(recording->kernel);
    }
    vector_free(recordings);
}
