#include "cache/inspect/lint.h"

#include "cache/edit/foreign_entries.h"
#include "cache/format/collisions.h"
#include "cache/format/lookup.h"
#include "cache/format/record.h"
#include "cache/format/whitespace.h"
#include "cache/inspect/hash_set.h"
#include "layer/identity.h"
#include "layer/spec.h"

#include <inttypes.h>
#include <string.h>

static const char *const codes[] = {
    "byte-order-mark",
    "malformed-section",
    "section-name",
    "repeated-section",
    "malformed-entry",
    "malformed-key",
    "malformed-records",
    "conflicting-duplicate",
    "shadowed-duplicate",
    "hidden-by-version-2",
    "unreachable",
    "edited-records",
    "unknown-kernel",
    "unsupported-layer",
    "index-out-of-range",
    "never-read",
    "stale-winner",
    "crashes-plugin",
    "arbitrary-configuration",
    "ignored-entry",
    "ignored-index",
};
const Names lint_code_names = NAMES("lint code", codes);

static const char *const fixes[LINT_CODE_COUNT] = {
    [LINT_BYTE_ORDER_MARK] = "`cache repair FILE -o FILE` removes the mark",
    [LINT_MALFORMED_SECTION] = "make it an object, or delete it, in an editor",
    [LINT_SECTION_NAME] =
        "`cache copy --from NAME --to N --move` takes its entries to a real section",
    [LINT_REPEATED_SECTION] = "`cache repair FILE -o FILE` joins the sections",
    [LINT_MALFORMED_ENTRY] = "`cache set` gives it a value, and `cache rm` removes it",
    [LINT_MALFORMED_KEY] = "`cache rm` removes it",
    [LINT_MALFORMED_RECORDS] = "`cache set` drops the records; tuning writes new ones",
    [LINT_CONFLICTING_DUPLICATE] = "`cache dedupe` keeps the one that takes effect",
    [LINT_SHADOWED_DUPLICATE] = "`cache dedupe` removes them",
    [LINT_HIDDEN_BY_VERSION_2] =
        "edit the version_2 entry, or `cache prune --finding hidden-by-version-2`",
    [LINT_UNREACHABLE] = "`cache set` its layer again, or `cache prune --finding unreachable`",
    [LINT_NEVER_READ] = "leave it for an earlier release, or `cache prune --finding never-read`",
    [LINT_EDITED_RECORDS] = "`cache set` keeps the edit and drops the records",
    [LINT_UNKNOWN_KERNEL] =
        "`cache set` mends a misspelling; leave a later release's, and give --kernels for your own",
    [LINT_UNSUPPORTED_LAYER] =
        "`explain LAYER` lists the kernels that can take it, for `cache set`",
    [LINT_INDEX_RANGE] = "`cache set` gives another index; -1 is the kernel's default",
    [LINT_STALE_WINNER] = "`tune --stale` finds a new one",
    [LINT_CRASHES_PLUGIN] = "`cache rm ROW` removes it, and `cache set ROW KERNEL` replaces it",
    [LINT_ARBITRARY_CONFIGURATION] = "`cache set ROW KERNEL INDEX` writes it properly",
    [LINT_IGNORED_ENTRY] =
        "`explain ROW` lists the kernels that take it, for `cache set ROW KERNEL`",
    [LINT_IGNORED_INDEX] = "`kernel configs KERNEL ROW` lists the indices, for `cache set`",
};

const char *lint_fix(const Finding *finding)
{
    // What only our knowledge of older releases doubts may be in use, so the advice is not to edit.
    bool may_be_newer =
        finding->code == LINT_MALFORMED_KEY ||
        ((finding->code == LINT_UNSUPPORTED_LAYER || finding->code == LINT_INDEX_RANGE) &&
         strcmp(finding->section->version, "flat") != 0 &&
         foreign_is_intel_name(finding->entry->kernel));
    if (may_be_newer && !finding->is_error)
        return "leave it as it is, unless you know that your release of OpenVINO can't use it";
    if (lint_needs_plugin(finding->code) && !finding->is_error)
        return "none is needed: the plugin's own file has it too";
    if (finding->code == LINT_CRASHES_PLUGIN && !finding->entry)
        return "mend the other errors, or start again from a copy of the plugin's own file";
    if (finding->code == LINT_REPEATED_SECTION && finding->is_for_cldnn)
        return "clDNN reads it, so leave it unless the file is only for OpenVINO; then `cache "
               "convert --to versioned`, and `cache repair`";
    return fixes[finding->code];
}

void findings_add(Findings *findings, LintCode code, bool is_error, const CacheEntry *entry,
                  const char *format, ...)
{
    Text message = {0};
    text_printf_arguments(&message, format);
    vector_push(findings, (Finding){code, is_error, entry ? entry->section : NULL, entry,
                                    text_take(&message)});
}

static uint32_t offset_of(const Finding *finding)
{
    return finding->entry     ? finding->entry->span.start
           : finding->section ? finding->section->span.start
                              : 0;
}

static int compare_findings(const void *a, const void *b)
{
    const Finding *left = a, *right = b;
    if (left->is_error != right->is_error)
        return left->is_error ? -1 : 1;
    if (left->code != right->code)
        return (int)left->code - (int)right->code;
    int by_fix = strcmp(lint_fix(left), lint_fix(right));
    if (by_fix)
        return by_fix;
    return (offset_of(left) > offset_of(right)) - (offset_of(left) < offset_of(right));
}

void findings_sort(Findings *findings)
{
    vector_sort(findings, compare_findings);
}

void findings_free(Findings *findings)
{
    vector_each (finding, findings)
        free(finding->message);
    vector_free(findings);
}

static void lint_section(const Cache *cache, const CacheSection *section, Findings *findings)
{
    size_t before = findings->count;
    if (!section->is_object)
        findings_add(findings, LINT_MALFORMED_SECTION, true, NULL,
                     "'%s' stands where a section belongs, but is not an object", section->name);
    else if (section->units && !section->kind && !cache_parse_number(section->name, NULL))
        findings_add(findings, LINT_SECTION_NAME, true, NULL,
                     "the section '%s' is not a number of compute units, so no device reads it",
                     section->name);
    else if (section->repeated && !section->parent->repeated)
        findings_add(findings, LINT_REPEATED_SECTION, true, NULL,
                     "OpenVINO finds another section '%s' first, and never reads this one",
                     section->name);
    if (findings->count == before)
        return;
    vector_last(findings)->section = section;
    vector_last(findings)->is_for_cldnn =
        section->units && lookup_flat_section(cache, section->units) == section;
}

// cJSON reads 07 and 7.0 as 7, but the first isn't JSON and the second isn't an integer.
static void lint_index(const Cache *cache, const CacheEntry *entry, Findings *findings)
{
    TextSlice index = whitespace_index(cache, entry);
    const char *digits = index.start + (*index.start == '-');
    size_t count = strspn(digits, "0123456789");
    if (digits + count < index.start + index.length || (*digits == '0' && count > 1))
        findings_add(findings, LINT_MALFORMED_ENTRY, true, entry,
                     "its index is written %.*s, which other readers may refuse; write %" PRId64,
                     (int)index.length, index.start, entry->index);
}

static void lint_value(const Cache *cache, const CacheEntry *entry, Findings *findings)
{
    if (entry->kernel) {
        lint_index(cache, entry, findings);
    } else {
        SCOPED char *text = cache_value(cache, entry);
        findings_add(findings, LINT_MALFORMED_ENTRY, true, entry,
                     "its value is %.*s, and should be [\"kernel\", index]",
                     (int)text_whole_characters(text, 60), text);
    }
    SCOPED_JSON cJSON *value = entry->extended ? value_of(cache, entry) : NULL;
    if (value_has_odd_records(value))
        findings_add(
            findings, LINT_MALFORMED_RECORDS, false, entry, "%s",
            value_is_newer(value)
                ? "its records come from a newer release of tunescope"
                : "some of its records, or fields of them, can't be read, and are ignored");
    else if (value_is_edited(value))
        findings_add(findings, LINT_EDITED_RECORDS, false, entry,
                     "%s %" PRId64 " matches none of its records, so they are all ignored",
                     entry->kernel, entry->index);
}

// The conflict is reported once for each key, on the first duplicate that disagrees.
static void lint_duplicates(const Cache *cache, const CacheEntry *first, Findings *findings)
{
    for (const CacheEntry *later = first->next_duplicate; later; later = later->next_duplicate)
        if (!lookup_cldnn_reads(cache, later))
            findings_add(findings, LINT_SHADOWED_DUPLICATE, false, later,
                         "an earlier entry has the same key, so this one has no effect");
    const CacheEntry *dissenter = cache_conflicting_duplicate(first);
    if (dissenter && !lookup_cldnn_reads(cache, dissenter))
        findings_add(findings, LINT_CONFLICTING_DUPLICATE, true, dissenter,
                     "it says %s %" PRId64 ", but an earlier duplicate wins with %s %" PRId64,
                     dissenter->kernel ? dissenter->kernel : "?", dissenter->index,
                     first->kernel ? first->kernel : "?", first->index);
}

static void report_hidden(const CacheEntry *hash, const CacheEntry *key, Findings *findings)
{
    findings_add(findings, LINT_HIDDEN_BY_VERSION_2, false, hash,
                 "a version_2 entry for its layer is found first, and says %s %" PRId64,
                 key->kernel ? key->kernel : "?", key->index);
}

// Names the hashes of a key's layer, so that the hidden and the unreachable among them are found
// without decoding.
static void name_hashes(Layer layer, const HashSet *hashes, KeyNames *key_names)
{
    static const KeyVariant spellings[] = {KEY_VARIANT_CURRENT, KEY_VARIANT_OLD_GROUPS};
    for (size_t form = 0; form < EPILOGUE_FORMS && hashes->hashes.count; form++) {
        key_variant_set_epilogue(&layer, form);
        for (size_t i = 0; i < COUNT_OF(spellings); i++) {
            uint64_t hash = key_variant_hash(&layer, spellings[i]);
            if (hash && hash_set_find(hashes, hash) != NOT_IN_SET)
                key_names_add(key_names, &layer, spellings[i]);
        }
    }
}

static void lint_readable_keys(const Cache *cache, KeyNames *key_names, Findings *findings)
{
    HashSet hashes = hash_set_of(cache);
    cache_each (entry, cache) {
        Layer layer;
        if (!entry->section->kind || entry->shadowed_by ||
            !identity_parse_key(entry->section->kind, entry->key, &layer, IGNORE_ERROR))
            continue;
        name_hashes(layer, &hashes, key_names);
        SCOPED char *key = identity_key(&layer);
        if (strcmp(key, entry->key) != 0)
            findings_add(findings, LINT_UNREACHABLE, false, entry, "a lookup spells this key %s",
                         key);
    }
    hash_set_free(&hashes);
}

static void lint_named_hash(const Cache *cache, const CacheEntry *entry, const KeyName *name,
                            Findings *findings)
{
    Layer layer;
    // clDNN knows no keys, and spells groups the old way.
    if (strcmp(entry->section->version, "flat") == 0)
        return;
    if (name->key_variant == KEY_VARIANT_OLD_GROUPS) {
        findings_add(findings, LINT_UNREACHABLE, false, entry,
                     "the hash spells the groups as releases before 2020 did, so today's OpenVINO "
                     "never asks for it");
    } else if (spec_parse(name->spec, &layer, IGNORE_ERROR)) {
        SCOPED char *key = identity_key(&layer);
        const CacheEntry *hiding =
            cache_find(cache, (CacheAddress){entry->section->units, identity_kind(&layer), key});
        if (hiding && !hiding->section->repeated &&
            collision_all_have_keys(cache, entry->section->units, &layer))
            report_hidden(entry, hiding, findings);
    }
}

void lint_cache(const Cache *cache, KeyNames *key_names, Findings *findings)
{
    if (cache_has_bom(cache))
        findings_add(findings, LINT_BYTE_ORDER_MARK, true, NULL,
                     "the file starts with a byte-order mark, so OpenVINO ignores all of it");
    for (size_t i = 1; i < cache_section_count(cache); i++)
        lint_section(cache, cache_section(cache, i), findings);
    lint_readable_keys(cache, key_names, findings);
    cache_each (entry, cache) {
        lint_value(cache, entry, findings);
        if (entry->shadowed_by)
            continue;
        lint_duplicates(cache, entry, findings);
        const KeyName *name = key_names_name(key_names, cache_address(entry));
        if (!name)
            lint_key(entry, findings);
        else if (!entry->section->kind)
            lint_named_hash(cache, entry, name, findings);
    }
}
