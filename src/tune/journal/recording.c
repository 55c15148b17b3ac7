#include "tune/journal/recording.h"

// cJSON may print a larger index as its neighbour.
#define LARGEST_SIZE (INT64_C(1) << 52)

Recording recording_new(const cJSON *object)
{
    return (Recording){xstrdup(json_string(object, "device")),
                       xstrdup(json_string(object, "layer")),
                       xstrdup(json_string(object, "kernel")), .default_index = NO_DEFAULT};
}

bool recording_grow_size(int64_t *size, size_t values)
{
    if (values > UINT16_MAX || *size > LARGEST_SIZE / (int64_t)values)
        return false;
    *size *= (int64_t)values;
    return true;
}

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
    Space space = {FIRST_TUNABLE_DIMENSION, {dimension_of(1)}, was_recorded, recording};
    vector_each (tunable, &recording->tunables)
        space.dimensions[space.dimension_count++] = dimension_of(tunable->values.count);
    return space;
}

void recordings_free(Recordings *recordings)
{
    vector_each (recording, recordings) {
        tunable_list_free(&recording->tunables);
        vector_free(&recording->points);
        free(recording->device);
        free(recording->key);
        free(recording->kernel);
    }
    vector_free(recordings);
}
