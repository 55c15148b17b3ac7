// Limits on tunables, as `tune --config` gives them: each is "NAME=VALUE" or "NAME=VALUE/VALUE".
// A kernel without the tunable is left as it is.
#include "tune/targets/layers.h"

#include <string.h>

// The filter's values, each as an assignment for config_apply.
static Strings assignments_of(const char *filter)
{
    Strings assignments = {0};
    int name_length = (int)strcspn(filter, "=");
    for (const char *value = filter + name_length; *value;) {
        int length = (int)strcspn(++value, "/");
        strings_printf(&assignments, "%.*s=%.*s", name_length, filter, length, value);
        value += length;
    }
    return assignments;
}

static bool names_tunable(const char *filter, const Tunable *tunable)
{
    return text_starts_with(filter, tunable->name) && filter[strlen(tunable->name)] == '=';
}

static bool check_assignment(const char *assignment, const Catalog *catalog, Error *error)
{
    SCOPED_STRINGS Strings others = {0};
    bool named = false, ok = false;
    vector_each (kernel, &catalog->kernels) {
        vector_each (tunable, &(*kernel)->tunables) {
            if (names_tunable(assignment, tunable)) {
                named = true;
                ok = ok || config_apply(*kernel, assignment, &(Config){0}, error);
            } else if (!strings_contain(&others, tunable->name)) {
                strings_add(&others, tunable->name);
            }
        }
    }
    if (!named) {
        Names names = names_from_strings("tunable", &others);
        SCOPED char *name = xstrndup(assignment, strcspn(assignment, "="));
        if (names_require(&names, name, error) >= 0)
            error_set(error, ERROR_USAGE, "the tunable '%s' is spelt in another case", name);
    }
    return ok;
}

bool config_filters_check(const Strings *filters, const Catalog *catalog, Error *error)
{
    vector_each (filter, filters) {
        SCOPED_STRINGS Strings assignments = assignments_of(*filter);
        if (!assignments.count)
            return error_set(error, ERROR_USAGE, "'%s' is not NAME=VALUE or NAME=VALUE/VALUE",
                             *filter);
        vector_each (assignment, &assignments)
            if (!check_assignment(*assignment, catalog, error))
                return false;
    }
    return true;
}

static bool lists_choice(const char *filter, const Kernel *kernel, size_t tunable, size_t choice)
{
    SCOPED_STRINGS Strings assignments = assignments_of(filter);
    bool listed = false;
    vector_each (assignment, &assignments) {
        Config config = {0};
        listed |= config_apply(kernel, *assignment, &config, IGNORE_ERROR) &&
                  config.choice[tunable] == choice;
    }
    return listed;
}

bool config_filters_shape_space(const Strings *filters, const Kernel *kernel, Space *space)
{

    for (size_t i = 0; i < kernel->tunables.count; i++) {
        Dimension *dimension = &space->dimensions[FIRST_TUNABLE_DIMENSION + i];
        dimension->allowed.count = 0;
        for (size_t choice = 0; choice < dimension->extent; choice++) {
            bool allowed = true;
            vector_each (filter, filters)
                if (names_tunable(*filter, &kernel->tunables.items[i]))
                    allowed = lists_choice(*filter, kernel, i, choice);
            if (allowed)
                vector_push(&dimension->allowed, (uint16_t)choice);
        }
        if (dimension->allowed.count == 0)
            return false;
    }
    return true;
}
