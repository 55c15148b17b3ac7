// What tunescope keeps in an entry's third element: a record for each device and layer.
#pragma once

#include "base/json.h"
#include "cache/cache.h"

// It owns nothing. Strings are never NULL.
typedef struct {
    const char *device, *driver;
    const char *layer; // spec_format of the concrete layer
    const char *kernel;
    int64_t index;
    const cJSON *config; // outranks the index; may be NULL
    const char *fingerprint;
    double time_us, spread_us;
    bool pinned;
    // The defaults, each "KERNEL VARIANT", that it beat by far in a comparison. May be NULL.
    const cJSON *compared;
    // Of a winner with several launches: the fastest choice with one, as an object with a record's
    // kernel, index, config, fingerprint and time_us. May be NULL.
    const cJSON *one_launch;
} CacheRecord;

typedef enum {
    MATCH_RECORD, // the record for this device and layer
    MATCH_OTHER,  // none is for them: the record that the first two elements repeat
    MATCH_PLAIN,  // the entry has no records
    MATCH_EDITED, // the first two elements match no record, so the edit wins
} RecordMatch;

typedef struct {
    RecordMatch match;
    CacheRecord record; // for MATCH_PLAIN and MATCH_EDITED, only `kernel`, `index` and `pinned`
    cJSON *value;       // owns what the record points to
} CacheAnswer;

// What the entry says for a device's name and a layer's spec. Returns false, with nothing to free,
// for a malformed entry.
bool record_resolve(const Cache *cache, const CacheEntry *entry, const char *device,
                    const char *layer, CacheAnswer *answer);
void answer_free(CacheAnswer *answer);

// Visits the records that take effect: not those of shadowed or edited entries. What the record
// points to lasts for the call.
typedef void RecordVisitor(const CacheEntry *entry, const CacheRecord *record, void *context);
void record_visit_all(const Cache *cache, RecordVisitor *visit, void *context);

// An entry's value as a tree, for those who change it.

// The caller deletes these.
cJSON *value_parse(const char *text, size_t length);
cJSON *value_of(const Cache *cache, const CacheEntry *entry);
cJSON *value_new(const char *kernel, int64_t index);
// For values and their parts. Either may be NULL.
bool value_equal(const cJSON *a, const cJSON *b);
bool value_is_well_formed(const cJSON *value);
void value_set_choice(cJSON *value, const char *kernel, int64_t index);
// Its list of records, or NULL.
cJSON *value_records(const cJSON *value);
// Whether its records have a version that this release doesn't know.
bool value_is_newer(const cJSON *value);
// Whether it has an element of ours with something in it that can't be read.
bool value_has_odd_records(const cJSON *value);
// Whether it has records, but its first two elements match none.
bool value_is_edited(const cJSON *value);
// These two give NULL when there is none: the record for a device and layer, and the one that the
// first two elements repeat.
cJSON *value_find_record(const cJSON *value, const char *device, const char *layer);
cJSON *value_leading_record(const cJSON *value);
// Takes over the record, which replaces that of its device and layer and becomes the newest.
void value_put_record(cJSON *value, cJSON *record);
void value_drop_records(cJSON *value);
// Whether any of its records, or the entry as a whole, is pinned.
bool value_is_pinned(const cJSON *value);
// Pins the records, or those whose device has `device` in its name. An entry without records in
// effect is pinned as a whole.
void value_pin(cJSON *value, const char *device, bool pinned);

bool record_is_well_formed(const cJSON *item);
CacheRecord record_from_json(const cJSON *item);
cJSON *record_to_json(const CacheRecord *record);
// Whether they name the same kernel and configuration.
bool record_same_choice(const CacheRecord *a, const CacheRecord *b);
