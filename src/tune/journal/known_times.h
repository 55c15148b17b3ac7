// What journals and timings files know of one device, by the key of a variant.
#pragma once

#include "base/map.h"
#include "base/task.h"
#include "tune/journal/timings.h"

#include <time.h>

// One line.
typedef struct {
    const char *key; // of the variant
    char *kernel, *fingerprint;
    char *config; // as known_config_text gives it
    int64_t index;
    TrialStatus status;
    double time_us, spread_us; // 0 when it failed
    char *reason;              // NULL unless it failed
    time_t at;                 // 0 when the line doesn't say
    size_t sequence;           // in which the lines were read
    TimedBy by;
    bool is_default, is_untuned;
    bool superseded; // the configuration was measured again later
} KnownTime;

typedef struct {
    char *key;
    VECTOR(KnownTime) times;
} KnownVariant;

// A zeroed one is empty.
typedef struct {
    VECTOR(KnownVariant) variants;
    Map variant_positions;
    Map latest; // the position of each configuration's latest time, within its variant
    size_t lines;
} KnownTimes;

// Both leave out other devices and drivers. What can't be read is left out too.
void known_times_read(KnownTimes *known, const char *path, const Device *device, const Task *task);
void known_times_add(KnownTimes *known, const cJSON *line, const Device *device);
void known_times_free(KnownTimes *known);

// An empty one when nothing is known. `known` may be NULL.
const KnownVariant *known_variant(const KnownTimes *known, const char *key);
// The latest measurement, which may have failed; or NULL. With no `config`, the index names it.
const KnownTime *known_find(const KnownTimes *known, const char *key, const char *kernel,
                            const char *fingerprint, const char *config, int64_t index);

typedef VECTOR(const KnownTime *) KnownList;

// The latest time of each configuration of the kernel on these variants, the fastest first and the
// failures last. A race stands for all that was measured before it, so its times come first.
KnownList known_rank(const KnownTimes *known, const Strings *keys, const char *kernel,
                     const char *fingerprint);
// The first of those, or NULL.
const KnownTime *known_best(const KnownTimes *known, const Strings *keys, const char *kernel,
                            const char *fingerprint);
bool known_is_later(const KnownTime *time, const KnownTime *other);
// For qsort on a KnownList.
int known_fastest_first(const void *a, const void *b);

// A configuration's object as JSON, with its members sorted. The caller frees it.
char *known_config_text(const cJSON *config);
// "tile=8,mode=fast". The caller frees it.
char *known_config_format(const char *config);
