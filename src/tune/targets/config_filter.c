#include "tune/targets/config_filter.h"

#include "catalog/config.h"

#include <string.h>

// The narrowing's values, each as an assignment for config_apply.
static Strings assignments_of(const char *narrowing)
{
    Strings assignments = {0};
    int name_length = (int)strcspn(narrowing, "=");
    for (const char *value = narrowing + name_length; *value;) {
        int length = (int)strcspn(++value, "/");
        strings_printf(&assignments, "%.*s=%.*s", name_length, narrowing, length, value);
        value += length;
    }
    return assignments;
}

static bool names_tunable(const char *narrowing, const Tunable *tunable)
{
    return text_starts_with(narrowing, tunable->name) && narrowing[strlen(tunable->name)] == '=';
}

static bool check_assignment(const char *assignment, const Catalog *catalog, Error *error)
{
    Strings others = {0};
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
        char *name = xstrndup(assignment, strcspn(assignment, "="));
        if (names_require(&names, name, error) >= 0)
            error_set(error, ERROR_USAGE, "the tunable '%s' is spelt in another case", name);
        free(name);
    }
    strings_free(&others);
    return ok;
}

bool narrowings_check(const Strings *narrowings, const Catalog *catalog, Error *error)
{
    bool ok = true;
    for (size_t i = 0; ok && i < narrowings->count; i++) {
        Strings assignments = assignments_of(narrowings->items[i]);
        ok = assignments.count > 0 ||
             error_set(error, ERROR_USAGE, "'%s' is not NAME=VALUE or NAME=VALUE/VALUE",
                       narrowings->items[i]);
        vector_each (assignment, &assignments)
            ok = ok && check_assignment(*assignment, catalog, error);
        strings_free(&assignments);
    }
    return ok;
}

static bool lists_choice(const char *narrowing, const Kernel *kernel, size_t tunable, size_t choice)
{
    Strings assignments = assignments_of(narrowing);
    bool listed = false;
    vector_each (assignment, &assignments) {
        Config config = {0};
        Error ignored;
        listed |= config_apply(kernel, *assignment, &config, &ignored) &&
                  config.choice[tunable] == choice;
    }
    strings_free(&assignments);
    return listed;
}

bool narrowings_shape_space(const Strings *narrowings, const Kernel *kernel, Space *space)
{
    space->dimension_count = FIRST_TUNABLE_DIMENSION + kernel->tunables.count;
    for (size_t i = 0; i < kernel->tunables.count; i++) {
        Dimension *dimension = &space->dimensions[FIRST_TUNABLE_DIMENSION + i];
        dimension->extent = kernel->tunables.items[i].values.count;
        for (size_t choice = 0; choice < dimension->extent; choice++) {
            bool allowed = true;
            vector_each (narrowing, narrowings)
                if (names_tunable(*narrowing, &kernel->tunables.items[i]))
                    allowed = lists_choice(*narrowing, kernel, i, choice);
            if (allowed)
                vector_push(&dimension->allowed, (uint16_t)choice);
        }
        if (dimension->allowed.count == 0)
            return false;
    }
    return true;
}
