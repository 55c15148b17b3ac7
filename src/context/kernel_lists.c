#include "context/kernel_lists.h"

#include <string.h>
#include <strings.h>

bool kernel_lists_add(Context *context, Strings *list, const Strings *patterns, Error *error)
{
    const Catalog *catalog = context_catalog(context, error);
    if (!catalog)
        return false;
    vector_each (pattern, patterns)
        if (!catalog_check_pattern(catalog, *pattern, error))
            return false;
    vector_each (pattern, patterns)
        if (!strings_contain(list, *pattern))
            strings_add(list, *pattern);
    return true;
}

static bool remove_pattern(Strings *list, const char *pattern)
{
    size_t kept = 0, count = list->count;
    for (size_t i = 0; i < count; i++) {
        if (strcmp(list->items[i], pattern) == 0)
            free(list->items[i]);
        else
            list->items[kept++] = list->items[i];
    }
    list->count = kept;
    return kept < count;
}

void kernel_lists_allow(Context *context, const Strings *patterns, Strings *unlisted)
{
    vector_each (pattern, patterns) {
        bool was_forced = remove_pattern(&context->forced, *pattern);
        bool was_denied = remove_pattern(&context->denied, *pattern);
        if (strcasecmp(*pattern, "all") == 0) {
            strings_free(&context->forced);
            strings_free(&context->denied);
        } else if (!was_forced && !was_denied) {
            bool through_glob = strings_match(&context->forced, *pattern) ||
                                strings_match(&context->denied, *pattern);
            strings_printf(unlisted, "'%s' is %s", *pattern,
                           through_glob ? "listed only through a glob; allow the glob itself"
                                        : "on neither list");
        }
    }
}
