// What a name in an expression stands for.
#include "catalog/expression/tree.h"

#include "catalog/expression/variable.h"
#include "catalog/kernel.h"

#include <string.h>

static void add_names(Strings *strings, const Names *names, const char *prefix)
{
    for (size_t i = 0; i < names->count; i++)
        if (text_starts_with(names->names[i], prefix))
            strings_add(strings, names->names[i]);
}

// Offers the variables of the same family ("input.") if there are any, and otherwise every name.
static bool fail_unknown(const Names *locals, const char *name, Error *error)
{
    SCOPED_STRINGS Strings known = {0};
    SCOPED char *family = xstrndup(name, strcspn(name, ".") + 1);
    if (strchr(name, '.'))
        add_names(&known, variable_names(), family);
    bool in_family = known.count > 0;
    if (!in_family) {
        add_names(&known, locals, "");
        add_names(&known, variable_names(), "");
        for (const ConstantSet *set = constant_sets; set->prefix; set++)
            add_names(&known, set->names, "");
    }
    Names names = names_from_strings("variable", &known);
    names_require(&names, name, error);
    if (!in_family) {
        SCOPED Text own = {0};
        names_append_set(locals, UINT64_MAX, &own);
        error_set(error, ERROR_INPUT,
                  "%s (valid: input.*, output.*, device.*, k.y, stride.x, groups and the others in "
                  "tunescope-manifest(5); the manifest's own so far: %s)",
                  error->message, own.data);
    }
    return false;
}

static const char *const truths[] = {"false", "true"};

bool expression_problem_knows(const Names *locals, const char *name, Error *error)
{
    return text_starts_with(name, "device.") ||
           names_find(&(Names)NAMES("truth", truths), name) >= 0 ||
           names_require(&(Names){"size, tunable or value", locals->names, locals->count}, name,
                         error) >= 0;
}

bool expression_resolve_name(const Names *locals, const char *name, NodeType *type, int *value,
                             Error *error)
{
    *type = NODE_LOCAL;
    if ((*value = names_find(locals, name)) >= 0)
        return true;
    *type = NODE_VARIABLE;
    if ((*value = names_find(variable_names(), name)) >= 0)
        return true;
    *type = NODE_CONSTANT;
    for (const ConstantSet *set = constant_sets; set->prefix; set++)
        if ((*value = names_find(set->names, name)) >= 0)
            return true;
    for (*value = PRIORITY_LAST_RESORT; *value <= PRIORITY_TUTORIAL; ++*value)
        if (strcasecmp(name, priority_name(*value)) == 0)
            return true;
    return (*value = names_find(&(Names)NAMES("truth", truths), name)) >= 0 ||
           fail_unknown(locals, name, error);
}

bool expression_reserves(const char *name)
{
    return names_find(variable_names(), name) >= 0;
}
