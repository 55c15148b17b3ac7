// From settings by name to an index.
#include "openvino/set_entry.h"

#include <string.h>

// Once there is a match, a closer one is looked for this far, which covers most kernels whole.
enum { INDICES_AT_ONCE = 16, MOST_FOR_CLOSER = 384 };

// Whether the word of a configuration is the term, or with `by_name` has its name.
static bool word_matches(const char *word, const char *term, bool by_name)
{
    // Caches are listed with this name for it.
    static const char macro[] = "OUTPUT_X_BLOCK_SIZE=";
    SCOPED char *alias =
        text_starts_with(word, macro) ? xasprintf("BLOCK_WIDTH=%s", word + strlen(macro)) : NULL;
    if (alias && word_matches(alias, term, by_name))
        return true;
    size_t name = strcspn(word, "="), wanted = strcspn(term, "=");
    if (wanted > name || (wanted < name && word[name - wanted - 1] != '_'))
        return false;
    const char *end = word + name - wanted;
    return (by_name ? strncasecmp(end, term, wanted) : strcasecmp(end, term)) == 0;
}

// The first of the terms that the configuration lacks, or NULL. Compiler options have no name.
static const char *missing_term(const char *config, const Strings *terms, bool by_name)
{
    SCOPED_STRINGS Strings words = strings_split(config, " ");
    vector_each (term, terms) {
        bool found = !**term || (by_name && text_starts_with(*term, "-cl-"));
        vector_each (word, &words)
            found |= word_matches(*word, *term, by_name);
        if (!found)
            return *term;
    }
    return NULL;
}

// The words of `config` that `other` lacks, and that no term names. Work sizes follow from the
// rest.
static size_t count_unnamed(const char *config, const char *other, const Strings *terms)
{
    SCOPED_STRINGS Strings words = strings_split(config, " "), others = strings_split(other, " ");
    size_t count = 0;
    vector_each (word, &words) {
        bool is_excused = strings_contain(&others, *word) || text_starts_with(*word, "local=");
        vector_each (term, terms)
            is_excused |= **term && word_matches(*word, *term, true);
        count += !is_excused;
    }
    return count;
}

// Finds the match that is closest to the default. Returns how far that is, or SIZE_MAX for none.
static size_t closest_match(const OvCandidate *candidate, const Strings *terms, int64_t *index)
{
    const char *usual = candidate->configs.items[0].config;
    size_t least = SIZE_MAX;
    vector_each (config, &candidate->configs) {
        size_t distance = count_unnamed(config->config, usual, terms) +
                          count_unnamed(usual, config->config, terms);
        if (distance < least && !missing_term(config->config, terms, false)) {
            least = distance;
            *index = config->index;
        }
    }
    return least;
}

bool openvino_find_config(OvCandidates *known, const OvRequest *request, const OvCompiled *compiled,
                          const OvLayer *layer, const char *kernel, const char *settings,
                          int64_t *index, const Wait *wait, Error *error)
{
    SCOPED_STRINGS Strings terms = strings_split(settings, ", ");
    for (int64_t end = 0;;) {
        if (!openvino_probe_configs(known, request, compiled, layer, kernel, end, wait, error))
            return false;
        const OvCandidate *candidate =
            openvino_candidate_named(openvino_candidates_of(known, layer), kernel);
        if (!candidate)
            return error_set(error, ERROR_INPUT, "the plugin doesn't run %s for %s", kernel,
                             layer->name);
        size_t distance = closest_match(candidate, &terms, index);
        if (!distance ||
            (distance < SIZE_MAX && (candidate->complete || candidate->probed >= MOST_FOR_CLOSER)))
            return true;
        const char *usual = candidate->configs.items[0].config;
        const char *unknown = missing_term(usual, &terms, true);
        if (unknown)
            return error_set(error, ERROR_INPUT, "%s has no setting '%.*s'; its default is %s",
                             kernel, (int)strcspn(unknown, "="), unknown, usual);
        if (candidate->complete)
            return error_set(
                error, ERROR_INPUT,
                "no index of %s gives %s for %s; `kernel configs` lists those there are", kernel,
                settings, layer->name);
        end = candidate->probed + INDICES_AT_ONCE;
    }
}
