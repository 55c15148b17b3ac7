#include "cache/inspect/filter.h"

#include "base/number.h"
#include "cache/format/record.h"
#include "layer/identity.h"
#include "layer/spec.h"

#include <fnmatch.h>
#include <string.h>

typedef enum {
    FIELD_UNITS,
    FIELD_KEY,
    FIELD_KERNEL,
    FIELD_DEVICE,
    FIELD_VERSION,
    FIELD_KIND,
    FIELD_TYPE,
    FIELD_LAYOUT,
    FIELD_SHADOWED,
    FIELD_NAMED,
    FIELD_PINNED,
    FIELD_INDEX,
    FIELD_IN,
    FIELD_BATCH,
    FIELD_OUT,
    FIELD_K,
    FIELD_STRIDE,
    FIELD_DILATION,
    FIELD_PAD,
    FIELD_GROUPS,
    FIELD_ACT,
    FIELD_BIAS,
    FIELD_TEXT,
} FilterField;

static const char *const fields[] = {
    "units",    "key",      "kernel", "device", "version", "kind",  "type", "layout",
    "shadowed", "named",    "pinned", "index",  "in",      "batch", "out",  "k",
    "stride",   "dilation", "pad",    "groups", "act",     "bias",  "text",
};
const Names filter_field_names = NAMES("filter field", fields);

// Where each numeric field lies in KeyName.shape, and how many numbers it has.
static const struct {
    int first, count;
} places[] = {
    [FIELD_INDEX] = {0, 1},
    [FIELD_IN] = {SHAPE_IN, 4},
    [FIELD_BATCH] = {SHAPE_IN, 1},
    [FIELD_OUT] = {SHAPE_OUT, 1},
    [FIELD_K] = {SHAPE_K, 2},
    [FIELD_STRIDE] = {SHAPE_STRIDE, 2},
    [FIELD_DILATION] = {SHAPE_DILATION, 2},
    [FIELD_PAD] = {SHAPE_PAD, 2},
    [FIELD_GROUPS] = {SHAPE_GROUPS, 1},
};

typedef struct {
    int64_t least, most;
} FilterRange;

typedef struct FilterTerm {
    FilterField field;
    bool negated;
    char *pattern;
    int choice;
    FilterRange ranges[4];
} FilterTerm;

// N, *, LEAST..MOST, >=N, >N, <=N or <N.
static bool parse_range(char *text, FilterRange *range, Error *error)
{
    static const int64_t limit = INT64_C(1) << 60;
    *range = (FilterRange){-limit, limit};
    if (strcmp(text, "*") == 0)
        return true;
    if (*text == '<' || *text == '>') {
        bool strict = text[1] != '=';
        int64_t *bound = *text == '<' ? &range->most : &range->least;
        bool ok = number_parse_integer(text + 2 - strict, -limit, limit, bound, error);
        *bound += *text == '<' ? -strict : strict;
        return ok;
    }
    char *dots = strstr(text, "..");
    if (dots)
        *dots = '\0';
    return number_parse_integer(text, -limit, limit, &range->least, error) &&
           number_parse_integer(dots ? dots + 2 : text, -limit, limit, &range->most, error);
}

// One range stands for both of a pair; BxF stands for BxFx1x1.
static bool parse_ranges(FilterTerm *term, Error *error)
{
    int wanted = places[term->field].count, count = 0;
    char *rest = spec_tidy(term->pattern);
    free(term->pattern);
    term->pattern = rest;
    for (; rest && count < wanted; count++)
        if (!parse_range(text_trim(strsep(&rest, "x")), &term->ranges[count], error))
            return false;
    if (rest || (count != wanted && count != wanted / 2))
        return error_set(error, ERROR_INPUT, "it takes %s",
                         wanted == 4   ? "BxFxYxX or BxF, with * for any size"
                         : wanted == 2 ? "N or YxX"
                                       : "one number, or a range such as 8..64 or >=8");
    for (; count < wanted; count++)
        term->ranges[count] = wanted == 4 ? (FilterRange){1, 1} : term->ranges[0];
    return true;
}

// A kind's name, or else a section's.
static bool parse_kind(FilterTerm *term, Error *error)
{
    for (size_t kind = 0; kind < KIND_COUNT; kind++) {
        const char *section = identity_kind(&(Layer){.kind = (LayerKind)kind});
        if (strcasecmp(term->pattern, kind_names.names[kind]) == 0 ||
            strcasecmp(term->pattern, section) == 0) {
            free(term->pattern);
            term->pattern = xstrdup(section);
            return true;
        }
    }
    return (*term->pattern &&
            !term->pattern[strspn(term->pattern, "ABCDEFGHIJKLMNOPQRSTUVWXYZ_")]) ||
           names_require(&kind_names, term->pattern, error) >= 0;
}

// Its name, and any of its numbers.
static bool check_activation(const char *pattern, Error *error)
{
    SCOPED char *name = xstrndup(pattern, strcspn(pattern, ":"));
    return names_require(&activation_names, name, error) >= 0;
}

static bool parse_term(FilterTerm *term, Error *error)
{
    static const char *const answers[] = {"no", "yes"};
    static const char *const versions[] = {"flat", "version_1", "version_2"};
    static const Names answer_names = NAMES("answer", answers),
                       version_names = NAMES("version", versions);
    switch (term->field) {
    case FIELD_UNITS:
    case FIELD_KEY:
    case FIELD_KERNEL:
    case FIELD_DEVICE:
    case FIELD_TEXT:
        return true;
    case FIELD_ACT:
        return check_activation(term->pattern, error);
    case FIELD_BIAS:
        return names_require(&bias_names, term->pattern, error) >= 0;
    case FIELD_VERSION:
        return names_require(&version_names, term->pattern, error) >= 0;
    case FIELD_KIND:
        return parse_kind(term, error);
    case FIELD_TYPE:
        return (term->choice = names_require(&type_names, term->pattern, error)) >= 0;
    case FIELD_LAYOUT:
        return (term->choice = names_require(&layout_names, term->pattern, error)) >= 0;
    case FIELD_SHADOWED:
    case FIELD_NAMED:
    case FIELD_PINNED:
        return (term->choice = names_require(&answer_names, term->pattern, error)) >= 0;
    default:
        return parse_ranges(term, error);
    }
}

bool filter_add(Filter *filter, const char *field, const char *value, Error *error)
{
    int position = names_require(&filter_field_names, field, error);
    if (position < 0)
        return false;
    FilterTerm term = {(FilterField)position, .pattern = xstrdup(value)};
    if (!parse_term(&term, error)) {
        free(term.pattern);
        return error_prefix(error, "the filter %s=%s", field, value);
    }
    vector_push(filter, term);
    return true;
}

static bool parse_word(Filter *filter, const char *word, Error *error)
{
    size_t length = strcspn(word, "=<>!");
    const char *sign = word + length;
    bool negated = text_starts_with(sign, "!=");
    SCOPED char *field = xstrndup(word, length);
    // The other fields of a spec, such as in_pad and out_type, are looked for in its text.
    bool is_text =
        !*sign ||
        (*sign == '=' && (strncasecmp(field, "in_", 3) == 0 || strncasecmp(field, "out_", 4) == 0));
    bool ok = is_text ? filter_add(filter, "text", word, error)
                      : filter_add(filter, field, sign + (negated ? 2 : *sign == '='), error);
    if (ok)
        vector_last(filter)->negated = negated;
    return ok;
}

bool filter_parse(Filter *filter, const char *text, Error *error)
{
    SCOPED_STRINGS Strings words = strings_split(text, " \t");
    vector_each (word, &words)
        if (**word && !parse_word(filter, *word, error))
            return false;
    return true;
}

void filter_free(Filter *filter)
{
    vector_each (term, filter)
        free(term->pattern);
    vector_free(filter);
}

static bool pattern_matches(const char *pattern, const char *text)
{
    return text && (strcmp(pattern, text) == 0 ||
                    (strpbrk(pattern, "*?[") && fnmatch(pattern, text, 0) == 0));
}

static bool records_match(const FilterTerm *term, const Cache *cache, const CacheEntry *entry)
{
    SCOPED_JSON cJSON *value = entry->extended ? value_of(cache, entry) : NULL;
    bool matches = term->field == FIELD_PINNED && value_is_pinned(value) == term->choice;
    const cJSON *records = term->field == FIELD_DEVICE ? value_records(value) : NULL;
    json_each (item, records) {
        const char *device = json_string(item, "device");
        matches |= strcasestr(device, term->pattern) || pattern_matches(term->pattern, device);
    }
    return matches;
}

static bool in_ranges(const FilterTerm *term, const int64_t *numbers)
{
    for (int i = 0; i < places[term->field].count; i++)
        if (numbers[i] < term->ranges[i].least || numbers[i] > term->ranges[i].most)
            return false;
    return true;
}

// A spec leaves out a field that has its default. "leaky" stands for every slope.
static bool spec_has(const char *spec, const char *lead, const char *fallback, const char *wanted)
{
    const char *found = strstr(spec, lead), *value = found ? found + strlen(lead) : fallback;
    return strncasecmp(value, wanted, strlen(wanted)) == 0 && strchr(" :", value[strlen(wanted)]);
}

static bool layer_passes(const FilterTerm *term, const KeyName *name)
{
    if (term->field == FIELD_NAMED)
        return (name != NULL) == term->choice;
    // An unknown layer passes no test of its shape, nor the opposite of one.
    if (!name)
        return term->negated;
    if (term->field == FIELD_TYPE)
        return (int)name->type == term->choice;
    if (term->field == FIELD_LAYOUT)
        return (int)name->layout == term->choice;
    if (term->field == FIELD_ACT)
        return spec_has(name->spec, " act=", "none", term->pattern);
    if (term->field == FIELD_BIAS)
        return spec_has(name->spec, " bias=", "yes", term->pattern);
    return in_ranges(term, &name->shape[places[term->field].first]);
}

static bool has_text(const char *text, KeyNames *key_names, const CacheEntry *entry)
{
    if (strcasestr(entry->key, text) || (entry->kernel && strcasestr(entry->kernel, text)))
        return true;
    const KeyName *name = key_names_name(key_names, cache_address(entry));
    return name && strcasestr(name->spec, text);
}

static bool term_passes(const FilterTerm *term, const Cache *cache, KeyNames *key_names,
                        const CacheEntry *entry)
{
    switch (term->field) {
    case FIELD_UNITS:
        return pattern_matches(term->pattern, entry->section->units);
    case FIELD_KEY:
        return pattern_matches(term->pattern, entry->key);
    case FIELD_KERNEL:
        return pattern_matches(term->pattern, entry->kernel);
    case FIELD_VERSION:
        return strcasecmp(term->pattern, entry->section->version) == 0;
    case FIELD_KIND:
        return strcmp(term->pattern, key_names_kind(key_names, entry)) == 0;
    case FIELD_SHADOWED:
        return (entry->shadowed_by != NULL) == term->choice;
    case FIELD_DEVICE:
    case FIELD_PINNED:
        return records_match(term, cache, entry);
    case FIELD_INDEX:
        return entry->kernel && in_ranges(term, &entry->index);
    case FIELD_TEXT:
        return has_text(term->pattern, key_names, entry);
    default:
        return layer_passes(term, key_names_name(key_names, cache_address(entry)));
    }
}

void filter_select(const Filter *filter, const Cache *cache, KeyNames *key_names,
                   CacheEntries *entries)
{
    cache_each (entry, cache) {
        bool passes = true;
        vector_each (term, filter)
            passes = passes && term_passes(term, cache, key_names, entry) != term->negated;
        if (passes)
            vector_push(entries, entry);
    }
}
