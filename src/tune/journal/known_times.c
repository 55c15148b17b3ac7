#include "tune/journal/known_times.h"

#include "base/file.h"
#include "tune/journal/journal.h"

#include <string.h>

// About 100,000 trials, and a second or two to read.
#define MOST_BYTES_READ (64 * MEBIBYTE)

char *known_config_text(const cJSON *config)
{
    SCOPED_STRINGS Strings names = {0};
    json_each (value, config)
        strings_add(&names, value->string);
    strings_sort(&names);
    cJSON *sorted = cJSON_CreateObject();
    vector_each (name, &names)
        cJSON_AddItemReferenceToObject(sorted, *name, json_get(config, *name));
    return json_finish(sorted);
}

char *known_config_format(const char *config)
{
    SCOPED_JSON cJSON *object = cJSON_Parse(config);
    Text text = {0};
    json_each (member, object) {
        SCOPED char *value = tunable_value_format(tunable_value_from_json(member));
        text_separate(&text, ",");
        text_printf(&text, "%s=%s", member->string, value);
    }
    return text_take(&text);
}

static char *identity_of(size_t variant, const char *kernel, const char *fingerprint,
                         const char *config)
{
    return xasprintf("%zu\n%s\n%s\n%s", variant, kernel, fingerprint, config);
}

bool known_is_later(const KnownTime *time, const KnownTime *other)
{
    return time->at != other->at ? time->at > other->at : time->sequence > other->sequence;
}

static KnownTime time_of(const cJSON *line)
{
    struct tm date = {0};
    int by = names_find(&timed_by_names, json_string(line, "by"));
    TrialStatus status = journal_line_status(line);
    return (KnownTime){
        .kernel = xstrdup(json_string(line, "kernel")),
        .fingerprint = xstrdup(json_string(line, "fingerprint")),
        .config = known_config_text(json_get(line, "config")),
        .index = json_integer(line, "index"),
        .status = status,
        .time_us = journal_line_time_us(line),
        .spread_us = status == TRIAL_OK ? json_number(line, "spread_us") : 0,
        .reason = status == TRIAL_OK ? NULL : xstrdup(json_string(line, "reason")),
        .at = strptime(json_string(line, "at"), "%FT%TZ", &date) ? timegm(&date) : 0,
        .by = by < 0 || by > TIMED_BY_RACE ? TIMED_BY_TRIAL : (TimedBy)by,
        .is_default = json_bool(line, "default"),
        .is_untuned = json_bool(line, TIMINGS_UNTUNED),
    };
}

void known_times_add(KnownTimes *known, const cJSON *line, const Device *device)
{
    if (strcmp(json_string(line, "device"), device->name) != 0 ||
        strcmp(json_string(line, "driver"), device->driver) != 0)
        return;
    size_t position = known->variants.count;
    if (map_add(&known->variant_positions, json_string(line, "layer"), &position))
        vector_push(&known->variants, (KnownVariant){xstrdup(json_string(line, "layer"))});
    KnownVariant *variant = &known->variants.items[position];
    KnownTime time = time_of(line);
    time.key = variant->key;
    time.sequence = known->lines++;
    SCOPED char *identity = identity_of(position, time.kernel, time.fingerprint, time.config);
    size_t latest = variant->times.count;
    if (!map_add(&known->latest, identity, &latest)) {
        KnownTime *other = &variant->times.items[latest];
        other->superseded = known_is_later(&time, other);
        time.superseded = !other->superseded;
        if (other->superseded)
            map_set(&known->latest, identity, variant->times.count);
    }
    vector_push(&variant->times, time);
}

typedef struct {
    KnownTimes *known;
    const Device *device;
} KnownReading;

static void add_line(const cJSON *line, void *context)
{
    const KnownReading *reading = context;
    known_times_add(reading->known, line, reading->device);
}

void known_times_read(KnownTimes *known, const char *path, const Device *device, const Task *task)
{
    journal_read_end(path, MOST_BYTES_READ, task, add_line, &(KnownReading){known, device});
}

void known_times_free(KnownTimes *known)
{
    vector_each (variant, &known->variants) {
        vector_each (time, &variant->times) {
            free(time->kernel);
            free(time->fingerprint);
            free(time->config);
            free(time->reason);
        }
        vector_free(&variant->times);
        free(variant->key);
    }
    vector_free(&known->variants);
    map_free(&known->variant_positions);
    map_free(&known->latest);
}

const KnownVariant *known_variant(const KnownTimes *known, const char *key)
{
    static const KnownVariant none;
    size_t position;
    return known && map_get(&known->variant_positions, key, &position)
               ? &known->variants.items[position]
               : &none;
}

static bool is_current(const KnownTime *time, const char *kernel, const char *fingerprint)
{
    return !time->superseded && strcmp(time->kernel, kernel) == 0 &&
           strcmp(time->fingerprint, fingerprint) == 0;
}

const KnownTime *known_find(const KnownTimes *known, const char *key, const char *kernel,
                            const char *fingerprint, const char *config, int64_t index)
{
    const KnownVariant *variant = known_variant(known, key);
    if (config && variant->key) {
        size_t position = (size_t)(variant - known->variants.items);
        SCOPED char *identity = identity_of(position, kernel, fingerprint, config);
        return map_get(&known->latest, identity, &position) ? &variant->times.items[position]
                                                            : NULL;
    }
    const KnownTime *found = NULL;
    vector_each (time, &variant->times)
        if (time->index == index && is_current(time, kernel, fingerprint) &&
            (!found || known_is_later(time, found)))
            found = time;
    return found;
}

int known_fastest_first(const void *a, const void *b)
{
    const KnownTime *first = *(const KnownTime *const *)a, *second = *(const KnownTime *const *)b;
    if ((first->time_us > 0) != (second->time_us > 0))
        return first->time_us > 0 ? -1 : 1;
    if (first->time_us != second->time_us)
        return first->time_us < second->time_us ? -1 : 1;
    return known_is_later(second, first) - known_is_later(first, second);
}

KnownList known_rank(const KnownTimes *known, const Strings *keys, const char *kernel,
                     const char *fingerprint)
{
    SCOPED KnownList all = {0};
    const KnownTime *raced = NULL;
    vector_each (key, keys) {
        vector_each (time, &known_variant(known, *key)->times) {
            if (!is_current(time, kernel, fingerprint))
                continue;
            vector_push(&all, time);
            if (time->by == TIMED_BY_RACE && (!raced || known_is_later(time, raced)))
                raced = time;
        }
    }
    vector_sort(&all, known_fastest_first);
    KnownList ranked = {0};
    for (int part = 0; part < 3; part++) {
        vector_each (time, &all) {
            bool before_race = raced && known_is_later(raced, *time) &&
                               ((*time)->by != TIMED_BY_RACE || (*time)->at != raced->at);
            if (part == ((*time)->time_us <= 0 ? 2 : before_race))
                vector_push(&ranked, *time);
        }
    }
    return ranked;
}

const KnownTime *known_best(const KnownTimes *known, const Strings *keys, const char *kernel,
                            const char *fingerprint)
{
    SCOPED KnownList ranked = known_rank(known, keys, kernel, fingerprint);
    return ranked.count ? ranked.items[0] : NULL;
}
