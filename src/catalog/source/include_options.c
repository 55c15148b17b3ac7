#include "catalog/source/include_options.h"

#include "base/file.h"
#include "catalog/expression/variable.h"
#include "catalog/source/build_options.h"

#include <inttypes.h>
#include <string.h>

static void add_folder(const Kernel *kernel, const char *folder, const char *condition,
                       IncludeOptions *options)
{
    vector_push(options, (IncludeOption){NULL, xstrdup(folder), xstrdup(condition)});
    if (*folder == '/')
        return;
    SCOPED char *home = file_folder_of(kernel->manifest_path);
    vector_push(options,
                (IncludeOption){NULL, xasprintf("%s/%s", home, folder), xstrdup(condition)});
}

static void add_macro(const char *definition, const char *condition, IncludeOptions *options)
{
    const char *equals = strchr(definition, '=');
    if (equals)
        vector_push(options,
                    (IncludeOption){xstrndup(definition, (size_t)(equals - definition)),
                                    xasprintf(equals[1] == '<' ? "%s" : "\"%s\"", equals + 1),
                                    xstrdup(condition)});
}

static void add_options(Kernel *kernel, const char *text, const char *condition,
                        IncludeOptions *options)
{
    SCOPED_STRINGS Strings words = build_options_split(text ? text : "");
    for (size_t i = 0; i < words.count; i++) {
        const char *word = words.items[i];
        if (text_starts_with(word, "-I") || text_starts_with(word, "-D")) {
            const char *value = word[2] || i + 1 == words.count ? word + 2 : words.items[++i];
            if (word[1] == 'I')
                add_folder(kernel, value, condition, options);
            else
                add_macro(value, condition, options);
        } else if (!kernel->defect &&
                   (text_starts_with(word, "-i") || text_starts_with(word, "--include") ||
                    text_starts_with(word, "--pre-include"))) {
            kernel->defect = xasprintf("the build option %s reads files that would be in neither "
                                       "its fingerprint nor an export; use -I and #include",
                                       word);
        }
    }
}

IncludeOptions include_options_of(Kernel *kernel)
{
    IncludeOptions options = {0};
    add_options(kernel, kernel->options, NULL, &options);
    vector_each (stage, &kernel->stages)
        add_options(kernel, stage->options, NULL, &options);
    vector_each (tunable, &kernel->tunables) {
        SCOPED char *macro =
            kernel->is_problem ? xstrdup(tunable->name) : macro_name("", tunable->name);
        for (size_t i = 0; i < tunable->options.count; i++) {
            SCOPED char *condition =
                kernel->is_problem ? xasprintf("TUNESCOPE_CHOICE_%s == %zu", macro, i)
                                   : xasprintf("%s == %" PRId64, macro, tunable->values.items[i]);
            add_options(kernel, tunable->options.items[i], condition, &options);
        }
    }
    return options;
}

void include_options_free(IncludeOptions *options)
{
    vector_each (option, options) {
        free(option->macro);
        free(option->value);
        free(option->condition);
    }
    vector_free(options);
}
