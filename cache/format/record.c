#include "cache/format/record.h"

#include "cache/format/whitespace.h"
#include "device/device.h"

#include <string.h>

enum { RECORDS_VERSION = 1 };

bool record_is_well_formed(const cJSON *item)
{
    return cJSON_IsString(json_get(item, "device")) && cJSON_IsString(json_get(item, "layer")) &&
           cJSON_IsString(json_get(item, "kernel")) && json_is_integer(json_get(item, "index"));
}

CacheRecord record_from_json(const cJSON *item)
{
    const cJSON *config = json_get(item, "config"), *compared = json_get(item, "compared");
    const cJSON *one_launch = json_get(item, "one_launch");
    // What a broken clock gave counts as no time.
    bool is_timed = device_time_is_possible(json_number(item, "time_us"));
    return (CacheRecord){
        .device = json_string(item, "device"),
        .driver = json_string(item, "driver"),
        .layer = json_string(item, "layer"),
        .kernel = json_string(item, "kernel"),
        .index = json_integer(item, "index"),
        .config = cJSON_IsObject(config) ? config : NULL,
        .fingerprint = json_string(item, "fingerprint"),
        .time_us = is_timed ? json_number(item, "time_us") : 0,
        .spread_us = is_timed ? json_number(item, "spread_us") : 0,
        .pinned = json_bool(item, "pinned"),
        .compared = cJSON_IsArray(compared) ? compared : NULL,
        .one_launch = cJSON_IsObject(one_launch) ? one_launch : NULL,
    };
}

cJSON *record_to_json(const CacheRecord *record)
{
    cJSON *item = cJSON_CreateObject();
    json_add_string(item, "device", record->device);
    json_add_string(item, "driver", record->driver);
    json_add_string(item, "layer", record->layer);
    json_add_string(item, "kernel", record->kernel);
    json_add_integer(item, "index", record->index);
    if (record->config)
        cJSON_AddItemToObject(item, "config", cJSON_Duplicate(record->config, true));
    json_add_string(item, "fingerprint", record->fingerprint);
    json_add_real(item, "time_us", record->time_us);
    json_add_real(item, "spread_us", record->spread_us);
    cJSON_AddBoolToObject(item, "pinned", record->pinned);
    if (cJSON_GetArraySize(record->compared) > 0)
        cJSON_AddItemToObject(item, "compared", cJSON_Duplicate(record->compared, true));
    if (record->one_launch)
        cJSON_AddItemToObject(item, "one_launch", cJSON_Duplicate(record->one_launch, true));
    return item;
}

bool record_same_choice(const CacheRecord *a, const CacheRecord *b)
{
    if (strcmp(a->kernel, b->kernel) != 0)
        return false;
    return a->config && b->config ? value_equal(a->config, b->config) : a->index == b->index;
}

cJSON *value_new(const char *kernel, int64_t index)
{
    cJSON *value = cJSON_CreateArray();
    cJSON_AddItemToArray(value, cJSON_CreateString(kernel));
    cJSON_AddItemToArray(value, cJSON_CreateNumber((double)index));
    return value;
}

// cJSON_Compare takes twice as long for each level of objects.
bool value_equal(const cJSON *a, const cJSON *b)
{
    if (!a || !b)
        return a == b;
    if (!a->child || !b->child || a->type != b->type)
        return cJSON_Compare(a, b, true);
    const cJSON *in_a = a->child, *in_b = b->child;
    for (; in_a && in_b; in_a = in_a->next, in_b = in_b->next) {
        bool in_step = cJSON_IsArray(a) || strcmp(in_a->string, in_b->string) == 0;
        if (!value_equal(in_a, in_step ? in_b : json_get(b, in_a->string)) ||
            (!in_step && !json_get(a, in_b->string)))
            return false;
    }
    return in_a == in_b;
}

bool value_is_well_formed(const cJSON *value)
{
    return cJSON_IsArray(value) && cJSON_IsString(value->child) &&
           json_is_integer(value->child->next);
}

void value_set_choice(cJSON *value, const char *kernel, int64_t index)
{
    cJSON_ReplaceItemInArray(value, 0, cJSON_CreateString(kernel));
    cJSON_ReplaceItemInArray(value, 1, cJSON_CreateNumber((double)index));
}

// Our element, of whatever version, among those that follow the first two.
static cJSON *find_extension(const cJSON *value)
{
    if (!value_is_well_formed(value))
        return NULL;
    for (cJSON *item = value->child->next->next; item; item = item->next)
        if (json_get(item, "tunescope"))
            return item;
    return NULL;
}

// cJSON would round a large number, so the elements that aren't ours stay text.
static void keep_foreign_elements(cJSON *value, const char *at, const char *end)
{
    const cJSON *extension = find_extension(value);
    int position = 0;
    for (cJSON *item = value->child, *next; item; item = next, position++) {
        next = item->next;
        const char *start = strchr(at, position ? ',' : '[') + 1;
        cJSON_Delete(cJSON_ParseWithLengthOpts(start, (size_t)(end - start), &at, false));
        if (position < 2 || item == extension)
            continue;
        SCOPED char *text = whitespace_strip(start, (size_t)(at - start));
        cJSON_ReplaceItemViaPointer(value, item, cJSON_CreateRaw(text));
    }
}

cJSON *value_parse(const char *text, size_t length)
{
    cJSON *value = cJSON_ParseWithLength(text, length);
    if (value_is_well_formed(value) && cJSON_GetArraySize(value) > (find_extension(value) ? 3 : 2))
        keep_foreign_elements(value, text, text + length);
    return value;
}

cJSON *value_of(const Cache *cache, const CacheEntry *entry)
{
    return value_parse(cache_text(cache)->data + entry->span.value,
                       entry->span.end - entry->span.value);
}

static cJSON *known_extension(const cJSON *value)
{
    cJSON *extension = find_extension(value);
    return json_integer(extension, "tunescope") == RECORDS_VERSION ? extension : NULL;
}

bool value_is_newer(const cJSON *value)
{
    return json_integer(find_extension(value), "tunescope") > RECORDS_VERSION;
}

cJSON *value_records(const cJSON *value)
{
    cJSON *records = json_get(known_extension(value), "records");
    return cJSON_IsArray(records) ? records : NULL;
}

// These may be missing or null. One of another type counts as missing.
static bool has_odd_field(const cJSON *record)
{
    static const struct {
        const char *name;
        cJSON_bool (*fits)(const cJSON *item);
    } fields[] = {
        {"driver", cJSON_IsString},      {"config", cJSON_IsObject},
        {"fingerprint", cJSON_IsString}, {"time_us", cJSON_IsNumber},
        {"spread_us", cJSON_IsNumber},   {"pinned", cJSON_IsBool},
        {"compared", cJSON_IsArray},     {"one_launch", cJSON_IsObject},
    };
    for (size_t i = 0; i < COUNT_OF(fields); i++) {
        const cJSON *item = json_get(record, fields[i].name);
        if (item && !cJSON_IsNull(item) && (!fields[i].fits(item) || item->valuedouble < 0))
            return true;
    }
    return false;
}

bool value_has_odd_records(const cJSON *value)
{
    const cJSON *records = value_records(value);
    json_each (item, records)
        if (!record_is_well_formed(item) || has_odd_field(item))
            return true;
    return find_extension(value) && !records;
}

static cJSON *require_records(cJSON *value)
{
    if (value_records(value))
        return value_records(value);
    cJSON_Delete(cJSON_DetachItemViaPointer(value, find_extension(value)));
    cJSON *extension = cJSON_CreateObject();
    json_add_integer(extension, "tunescope", RECORDS_VERSION);
    cJSON_AddItemToArray(value, extension);
    return cJSON_AddArrayToObject(extension, "records");
}

cJSON *value_find_record(const cJSON *value, const char *device, const char *layer)
{
    cJSON *records = value_records(value), *item;
    cJSON_ArrayForEach (item, records)
        if (record_is_well_formed(item) && strcmp(json_string(item, "device"), device) == 0 &&
            strcmp(json_string(item, "layer"), layer) == 0)
            return item;
    return NULL;
}

cJSON *value_leading_record(const cJSON *value)
{
    cJSON *records = value_records(value), *item, *newest = NULL;
    cJSON_ArrayForEach (item, records)
        if (record_is_well_formed(item) &&
            strcmp(json_string(item, "kernel"), value->child->valuestring) == 0 &&
            json_integer(item, "index") == (int64_t)value->child->next->valuedouble)
            newest = item;
    return newest;
}

bool value_is_edited(const cJSON *value)
{
    const cJSON *records = value_records(value);
    return records && records->child && !value_leading_record(value);
}

void value_put_record(cJSON *value, cJSON *record)
{
    cJSON *records = require_records(value);
    CacheRecord fields = record_from_json(record);
    cJSON_Delete(
        cJSON_DetachItemViaPointer(records, value_find_record(value, fields.device, fields.layer)));
    cJSON_AddItemToArray(records, record);
    value_set_choice(value, fields.kernel, fields.index);
    cJSON_DeleteItemFromObjectCaseSensitive(known_extension(value), "pinned");
}

void value_drop_records(cJSON *value)
{
    cJSON_Delete(cJSON_DetachItemViaPointer(value, find_extension(value)));
}

bool value_is_pinned(const cJSON *value)
{
    const cJSON *records = value_leading_record(value) ? value_records(value) : NULL;
    json_each (item, records)
        if (json_bool(item, "pinned"))
            return true;
    return json_bool(known_extension(value), "pinned");
}

static void set_pinned(cJSON *object, bool pinned)
{
    if (json_get(object, "pinned"))
        cJSON_ReplaceItemInObjectCaseSensitive(object, "pinned", cJSON_CreateBool(pinned));
    else
        cJSON_AddBoolToObject(object, "pinned", pinned);
}

void value_pin(cJSON *value, const char *device, bool pinned)
{
    if (value_is_newer(value))
        return;
    cJSON *records = value_records(value), *item;
    if (value_leading_record(value)) {
        cJSON_ArrayForEach (item, records)
            if (record_is_well_formed(item) &&
                (!device || strcasestr(json_string(item, "device"), device)))
                set_pinned(item, pinned);
    } else if (pinned) {
        require_records(value);
        set_pinned(known_extension(value), true);
    } else if (records && !records->child) {
        value_drop_records(value);
    }
    if (!pinned)
        cJSON_DeleteItemFromObjectCaseSensitive(known_extension(value), "pinned");
}

bool record_resolve(const Cache *cache, const CacheEntry *entry, const char *device,
                    const char *layer, CacheAnswer *answer)
{
    if (!entry->kernel)
        return false;
    cJSON *value = entry->extended ? value_of(cache, entry) : NULL;
    const cJSON *leading = value_leading_record(value);
    const cJSON *own = leading ? value_find_record(value, device, layer) : NULL;
    *answer = (CacheAnswer){own ? MATCH_RECORD : MATCH_OTHER, record_from_json(own ? own : leading),
                            value};
    if (!leading) {
        answer->match = value_is_edited(value) ? MATCH_EDITED : MATCH_PLAIN;
        answer->record.kernel = entry->kernel;
        answer->record.index = entry->index;
        answer->record.pinned = value_is_pinned(value);
    }
    return true;
}

void answer_free(CacheAnswer *answer)
{
    cJSON_Delete(answer->value);
    answer->value = NULL;
}

void record_visit_all(const Cache *cache, RecordVisitor *visit, void *context)
{
    cache_each (entry, cache) {
        if (!entry->extended || entry->shadowed_by)
            continue;
        SCOPED_JSON cJSON *value = value_of(cache, entry);
        const cJSON *records = value_leading_record(value) ? value_records(value) : NULL;
        json_each (item, records) {
            CacheRecord record = record_from_json(item);
            if (record_is_well_formed(item))
                visit(entry, &record, context);
        }
    }
}
