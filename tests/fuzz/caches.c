// Cache files, and what else the cache commands read.
#include "targets.h"

#include "base/hash.h"
#include "cache/edit/convert.h"
#include "cache/edit/patch.h"
#include "cache/edit/rebase.h"
#include "cache/format/record.h"
#include "cache/repair/repair.h"
#include "command/cache/editing.h"
#include "command/workspace.h"
#include "context/cache/recovery_file.h"
#include "layer/spec.h"

#include <assert.h>
#include <string.h>

// Loading the catalogs takes far longer than a run, so the runs share them and nothing else.
static Workspace *clean_workspace(void)
{
    static Workspace *workspace;
    if (!workspace)
        workspace = workspace_new();
    open_caches_free(workspace->context->caches);
    workspace->context->caches = open_caches_new();
    strings_free(&workspace->history);
    return workspace;
}

static Text text_of(const char *bytes, size_t length)
{
    Text text = {0};
    text_append_bytes(&text, bytes, length);
    return text;
}

// Whether lookups find the same in both.
static bool same_effect(const Cache *a, const Cache *b)
{
    Differences differences = diff_caches(a, b);
    bool same = !differences.count;
    vector_free(&differences);
    return same;
}

// Releases `made`.
static void assert_effect(Cache *made, const Cache *wanted)
{
    assert(same_effect(made, wanted));
    cache_release(made);
}

static bool same_bytes(const Cache *a, const CacheEntry *in_a, const Cache *b,
                       const CacheEntry *in_b)
{
    size_t length = in_a->span.end - in_a->span.start;
    return length == in_b->span.end - in_b->span.start &&
           memcmp(cache_text(a)->data + in_a->span.start, cache_text(b)->data + in_b->span.start,
                  length) == 0;
}

// The address gets the value, and every other entry keeps its bytes and its order.
static void check_edit(const Cache *cache, CacheAddress address, const char *value)
{
    Edit *edit = edit_begin(cache);
    edit_set(edit, address, value);
    Cache *edited = edit_finish(edit);
    char *found = cache_value_at(edited, address);
    assert(value ? found && strcmp(found, value) == 0 : !found);
    free(found);
    const CacheEntry *old = cache_find(cache, address), *new = cache_find(edited, address);
    size_t next = 0;
    for (size_t i = 0; i < cache_count(cache); i++) {
        const CacheEntry *entry = cache_entry(cache, i);
        if (old && (entry == old || (!value && entry->shadowed_by == old)))
            continue;
        next += new &&next == cache_position(edited, new);
        assert(next < cache_count(edited) &&
               same_bytes(cache, entry, edited, cache_entry(edited, next)));
        next++;
    }
    assert(cache_count(edited) == next + (new &&cache_position(edited, new) >= next));
    cache_release(edited);
}

static void check_edits(const Cache *cache)
{
    static const char value[] = "[\"k\",7,{\"a\":[1,\"]\"]}]";
    check_edit(cache, (CacheAddress){"24", NULL, "1"}, value);
    check_edit(cache, (CacheAddress){"24", "CONVOLUTION", "k"}, value);
    if (cache_count(cache)) {
        uint64_t chosen = hash_string(HASH_START, cache_text(cache)->data) % cache_count(cache);
        check_edit(cache, cache_address(cache_entry(cache, chosen)), value);
        check_edit(cache, cache_address(cache_entry(cache, chosen)), NULL);
    }
    assert_effect(convert_to_versioned(cache), cache);
    assert_effect(convert_hashes_to_flat(cache), cache);
}

static void require_record(const CacheEntry *entry, const CacheRecord *record, void *context)
{
    const Cache *merged = context;
    const CacheEntry *kept = cache_find(merged, cache_address(entry));
    cJSON *value = value_of(merged, kept);
    // Only the other side's whole value, which has no records in effect, may displace them.
    assert(!value_leading_record(value) || value_find_record(value, record->device, record->layer));
    cJSON_Delete(value);
}

// Each address of either side is in the result, and has its value if the other side has no say.
static void check_merge(const Cache *const sides[2])
{
    Merge *merge = merge_new(sides, 2, NULL);
    bool is_clean = !merge_conflicts(merge);
    merge_apply_policy(merge, POLICY_FASTEST);
    merge_apply_policy(merge, POLICY_LAST);
    assert(!merge_conflicts(merge));
    Cache *merged = merge_result(merge);
    for (int side = 0; side < 2; side++) {
        for (size_t i = 0; i < cache_count(sides[side]); i++) {
            CacheAddress address = cache_address(cache_entry(sides[side], i));
            bool is_alone =
                !cache_find(sides[!side], address) || cache_same_at(sides[0], sides[1], address);
            assert(is_alone ? cache_same_at(merged, sides[side], address)
                            : !!cache_find(merged, address));
        }
        if (is_clean)
            record_visit_all(sides[side], require_record, merged);
    }
    cache_release(merged);
    merge_free(merge);
}

// Where only one side has changed an address, that side's value stands, in a merge and in a save.
static void check_three_way(const Cache *const sides[2], const Cache *base)
{
    Merge *merge = merge_new(sides, 2, base);
    merge_apply_policy(merge, POLICY_FIRST);
    SaveConflicts conflicts = {0};
    Cache *results[] = {merge_result(merge),
                        rebase_changes(base, sides[0], sides[1], PREFER_OURS, &conflicts)};
    const Cache *all[] = {sides[0], sides[1], base};
    for (size_t source = 0; source < COUNT_OF(all); source++) {
        for (size_t i = 0; i < cache_count(all[source]); i++) {
            CacheAddress address = cache_address(cache_entry(all[source], i));
            for (int side = 0; side < 2; side++)
                assert(!cache_same_at(sides[side], base, address) ||
                       (cache_same_at(results[0], sides[!side], address) &&
                        cache_same_at(results[1], sides[!side], address)));
        }
    }
    cache_release(results[0]);
    cache_release(results[1]);
    conflicts_free(&conflicts);
    merge_free(merge);
}

// Applying the printed diff to the one gives the other.
static void check_diff(Workspace *workspace, const Cache *from, const Cache *to)
{
    Describer describer;
    Error error;
    cJSON *diff = cJSON_CreateObject();
    assert(rows_describer(workspace->context, &describer, &error));
    rows_add_diff(diff, from, to, describer, SIZE_MAX);
    char *text = json_finish(diff);
    Patch patch = {0};
    // A diff nests records a little deeper than their cache does.
    if (patch_parse(text, "diff", &patch, &error)) {
        PatchReport report;
        assert_effect(patch_apply(&patch, from, false, &report), to);
        assert(!report.unexpected.count && !report.missing);
    } else {
        assert(strstr(error.message, "nested too deeply"));
    }
    patch_free(&patch);
    free(text);
}

static void check_recovery(const char *path, const Cache *edited)
{
    Error error;
    Draft *draft = draft_open(path, false, &error);
    draft_commit(draft, cache_retain(edited), "edit");
    char *json = recovery_text(draft, path);
    Recovery recovery;
    assert(
        recovery_read(fuzz_save("recovery.json", &(Text){json, strlen(json)}), &recovery, &error));
    assert(cache_same_text(recovery.base, draft_saved(draft)) &&
           cache_same_text(recovery.edited, edited));
    recovery_free(&recovery);
    free(json);
    draft_free(draft);
}

// Returns the cache if the text is one. Repairing it then changes no lookup, and otherwise rescues
// what it can.
static Cache *read_part(const char *bytes, size_t length)
{
    Text text = text_of(bytes, length), copy = text_of(bytes, length);
    Error error;
    Repair repair = {0};
    Cache *cache = cache_parse(&text, "part", &error),
          *repaired = repair_text(&copy, "part", &repair, &error);
    assert(!repaired || !cache_has_bom(repaired));
    assert(!cache || (repaired && !repair.was_damaged && same_effect(cache, repaired)));
    assert(!repair.salvage.entries || (repaired && cache_count(repaired)));
    repair_free(&repair);
    cache_release(repaired);
    return cache;
}

// Up to three caches with form feeds between them: ours, theirs and their base.
void fuzz_cache(const Text *input)
{
    Cache *caches[3] = {0};
    const char *at = text_view(input), *end = at + input->length;
    for (size_t i = 0; i < COUNT_OF(caches) && at <= end; i++) {
        const char *feed = memchr(at, '\f', (size_t)(end - at));
        size_t length = (size_t)((feed ? feed : end) - at);
        caches[i] = read_part(at, length);
        at += length + 1;
    }
    Workspace *workspace = clean_workspace();
    if (caches[0]) {
        fuzz_save("cache.json", cache_text(caches[0]));
        fuzz_run_in(workspace,
                    "cache stats --cache cache.json; cache list --sort layer; cache lint;"
                    "cache lookup 'fc in=1x8 out=2' --units 24; cache pin --rows 1; cache dedupe;"
                    "cache convert --to flat; cache diff; undo; undo; redo");
        const Cache *sides[] = {caches[0], caches[1]};
        check_edits(caches[0]);
        if (caches[1]) {
            check_merge(sides);
            check_diff(workspace, caches[0], caches[1]);
            check_recovery("cache.json", caches[1]);
        }
        if (caches[1] && caches[2])
            check_three_way(sides, caches[2]);
    }
    for (size_t i = 0; i < COUNT_OF(caches); i++)
        cache_release(caches[i]);
}

static Cache *sample_cache(void)
{
    Error error;
    return cache_from_string("{\"version_2\": {\"24\": {\"FULLY_CONNECTED\": {"
                             "\"F32_BF_v8_p0_0_v1_p0_0;F32_BF_v2_p0_0_v1_p0_0\": [\"k\", 0]}}},"
                             "\"24\": {\"1\": [\"a\", 0], \"1\": [\"b\", 1], \"2\": [\"a\", 2]}}",
                             "sample", &error);
}

// A diff applies, and has nothing left to do the second time.
static void read_diff(const Text *text, const Cache *cache)
{
    Patch patch = {0};
    Error error;
    // A made-up name that looks like one with a NUL is written truly, but read back with escapes.
    if (patch_parse(text->data, "diff", &patch, &error) && !strstr(text->data, "u0000")) {
        PatchReport report;
        Cache *once = patch_apply(&patch, cache, true, &report);
        vector_free(&report.unexpected);
        assert_effect(patch_apply(&patch, once, false, &report), once);
        assert(!report.unexpected.count && !report.changed);
        cache_release(once);
    }
    patch_free(&patch);
}

// A name is given out only if it hashes to its key.
static void read_names(const Text *text)
{
    KeyNames *key_names = key_names_new();
    Error error;
    key_names_load(key_names, fuzz_save("names.tsv", text), &error);
    for (const char *line = text->data; (line = strchr(line, '\n'));) {
        uint64_t hash = strtoull(++line, NULL, 10);
        const KeyName *name = key_names_hash_name(key_names, hash);
        Layer layer;
        assert(!name || (spec_parse(name->spec, &layer, &error) &&
                         key_variant_hash(&layer, name->key_variant) == hash));
    }
    key_names_free(key_names);
}

// The edits come back, whatever the file has become.
static void read_recovery(const char *file, const Text *text, const Cache *cache)
{
    Recovery recovery;
    Error error;
    if (!recovery_read(fuzz_save(file, text), &recovery, &error))
        return;
    if (recovery.path)
        check_three_way((const Cache *[]){recovery.edited, cache}, recovery.base);
    else
        assert(recovery.has_layers || recovery.sides.count);
    recovery_free(&recovery);
}

// Terms only narrow the choice.
static void read_filter(const Text *text, const Cache *cache)
{
    Filter filter = {0};
    KeyNames *key_names = key_names_new();
    CacheEntries chosen = {0}, narrowed = {0};
    Error error;
    if (filter_parse(&filter, text->data, &error)) {
        filter_select(&filter, cache, key_names, &chosen);
        assert(filter_add(&filter, "shadowed", "no", &error));
        filter_select(&filter, cache, key_names, &narrowed);
        size_t shadowed = 0;
        vector_each (entry, &chosen)
            shadowed += (*entry)->shadowed_by != NULL;
        assert(narrowed.count == chosen.count - shadowed);
    }
    vector_free(&chosen);
    vector_free(&narrowed);
    key_names_free(key_names);
    filter_free(&filter);
}

// After a 0 a diff, after a 1 decoded names, after a 2 a recovery file, after a 3 a kept script,
// and else a filter.
void fuzz_cache_inputs(const Text *input)
{
    if (!input->length)
        return;
    Text text = text_of(input->data + 1, input->length - 1);
    Cache *cache = sample_cache();
    if (input->data[0] == '0')
        read_diff(&text, cache);
    else if (input->data[0] == '1')
        read_names(&text);
    else if (input->data[0] == '2')
        read_recovery("recovery.json", &text, cache);
    else if (input->data[0] == '3')
        read_recovery("recovery.script", &text, cache);
    else
        read_filter(&text, cache);
    cache_release(cache);
    text_free(&text);
}
