// The part of recording.h that makes recordings of trials.
#include "tune/journal/recording.h"

typedef struct {
    int64_t index;
    size_t position; // among its space's trials
    double time_us;
    bool is_default;
} RecordedTrial;

// A recording in the making. Each tunable lists the value of every trial, in order.
typedef struct Recorded {
    Recording recording;
    VECTOR(RecordedTrial) trials;
} Recorded;

// A manifest may gain or lose a tunable and keep its fingerprint, and is then another space.
static char *space_of(const cJSON *line)
{
    SCOPED_STRINGS Strings names = {0};
    json_each (member, json_get(line, "config"))
        strings_add(&names, member->string);
    strings_sort(&names);
    SCOPED char *context = journal_line_space(line);
    Text space = {0};
    text_append(&space, context);
    vector_each (name, &names)
        text_printf(&space, "%s\n", *name);
    return text_take(&space);
}

static Recorded *space_for(Recorder *recorder, const cJSON *line)
{
    SCOPED char *space = space_of(line);
    size_t position = recorder->spaces.count;
    if (map_add(&recorder->positions, space, &position)) {
        Recorded recorded = {recording_new(line)};
        json_each (member, json_get(line, "config"))
            vector_push(&recorded.recording.tunables, (TunableValues){xstrdup(member->string)});
        vector_push(&recorder->spaces, recorded);
    }
    return &recorder->spaces.items[position];
}

void recorder_add(Recorder *recorder, const cJSON *line, double time_us)
{
    Recorded *recorded = space_for(recorder, line);
    vector_each (tunable, &recorded->recording.tunables)
        tunable_add_value(
            tunable, tunable_value_from_json(json_get(json_get(line, "config"), tunable->name)));
    RecordedTrial trial = {0, recorded->trials.count, time_us, json_bool(line, "default")};
    vector_push(&recorded->trials, trial);
}

// Leaves the tunable with its distinct values, and makes it the last digit of each trial's index.
static bool add_digit(Recorded *recorded, TunableValues *tunable, int64_t *size)
{
    TunableValues tried = *tunable;
    SCOPED VECTOR(TunableValue) sorted = {0};
    vector_each (value, &tried.values)
        vector_push(&sorted, *value);
    vector_sort(&sorted, tunable_value_compare);
    *tunable = (TunableValues){tried.name};
    vector_each (value, &sorted)
        if (value == sorted.items || tunable_value_compare(value, value - 1) != 0)
            tunable_add_value(tunable, *value);
    const TunableValue *values = tunable->values.items;
    size_t count = tunable->values.count;
    bool fits = recording_grow_size(size, count);
    for (size_t i = 0; i < tried.values.count; i++) {
        const TunableValue *found =
            bsearch(&tried.values.items[i], values, count, sizeof *values, tunable_value_compare);
        int64_t *index = &recorded->trials.items[i].index;
        *index = fits ? *index * (int64_t)count + (found - values) : 0;
        free(tried.values.items[i].word);
    }
    vector_free(&tried.values);
    return fits;
}

static int by_index_then_latest(const void *a, const void *b)
{
    const RecordedTrial *first = a, *second = b;
    if (first->index != second->index)
        return first->index < second->index ? -1 : 1;
    return (first->position < second->position) - (first->position > second->position);
}

// Of two lines for one configuration, the later counts.
static bool finish(Recorded *recorded, Error *error)
{
    Recording *recording = &recorded->recording;
    int64_t size = 1;
    vector_each (tunable, &recording->tunables)
        if (!add_digit(recorded, tunable, &size))
            return error_set(error, ERROR_INPUT, "the trials of %s span " RECORDING_TOO_LARGE,
                             recording->kernel);
    vector_each (trial, &recorded->trials)
        if (trial->is_default)
            recording->default_index = trial->index;
    vector_sort(&recorded->trials, by_index_then_latest);
    vector_each (trial, &recorded->trials)
        if (trial == recorded->trials.items || trial->index != trial[-1].index)
            vector_push(&recording->points, (RecordedPoint){trial->index, trial->time_us});
    return true;
}

bool recorder_finish(Recorder *recorder, bool ok, const char *origin, Recordings *recordings,
                     Error *error)
{
    vector_each (recorded, &recorder->spaces) {
        ok = ok && (finish(recorded, error) || error_prefix(error, "%s", origin));
        vector_push(recordings, recorded->recording);
        vector_free(&recorded->trials);
    }
    vector_free(&recorder->spaces);
    map_free(&recorder->positions);
    return ok;
}

static void record_line(const cJSON *line, void *recorder)
{
    recorder_add(recorder, line, journal_line_time_us(line));
}

bool recordings_from_journal(TrialQuery *query, const Task *task, Recordings *recordings,
                             Error *error)
{
    Recorder recorder = {0};
    bool ok = query_visit(query, task, record_line, &recorder, error);
    return recorder_finish(&recorder, ok, query->journal_path, recordings, error);
}
