#include "problem/draft/guess.h"

#include "base/number.h"
#include "catalog/expression/expression.h"
#include "reference/scalar.h"

#include <ctype.h>
#include <string.h>

// Patterns of parameters' names.
static const char *const extent_names[3] = {
    "n nx w *width* *cols* *columns* *size* *count* *len* num* n_* nelem*",
    "ny h m *height* *rows*",
    "nz d *depth*",
};
static const char pitch_names[] = "*pitch* *stride* *step ld?",
                  offset_names[] = "*offset* *off *start* *begin*";

static bool is_named(const SignatureParameter *parameter, const char *patterns)
{
    SCOPED_STRINGS Strings list = strings_split(patterns, " ");
    SCOPED char *name = xstrdup(parameter->name);
    for (char *at = name; *at; at++)
        *at = (char)tolower((unsigned char)*at);
    return strings_match(&list, name);
}

bool guess_is_variable(const SignatureParameter *parameter)
{
    VectorType type;
    return parameter->kind == PARAMETER_VALUE && !parameter->is_struct &&
           vector_type_parse(*parameter->types.items, &type) && type.lanes == 1 &&
           !scalar_is_real(type.scalar) && scalar_bytes(type.scalar) >= 4;
}

char *guess_free_name(const Guesses *guesses, const char *wanted)
{
    Text name = {0};
    text_append(&name, wanted);
    for (bool taken = true; taken; text_append(&name, taken ? "_" : "")) {
        taken = cJSON_GetObjectItem(guesses->size, name.data) ||
                cJSON_GetObjectItem(guesses->tunables, name.data);
        vector_each (parameter, &guesses->signature->parameters)
            taken |= strcasecmp(parameter->name, name.data) == 0;
    }
    return text_take(&name);
}

static bool is_extent(const Guesses *guesses, const char *name)
{
    return text_equal(guesses->extents[0], name) || text_equal(guesses->extents[1], name) ||
           text_equal(guesses->extents[2], name);
}

static bool is_length(const SignatureParameter *parameter)
{
    bool named = is_named(parameter, "k");
    for (int i = 0; i < 3; i++)
        named |= is_named(parameter, extent_names[i]);
    return guess_is_variable(parameter) &&
           (parameter->bounds >= 0 ||
            (named && !is_named(parameter, pitch_names) && !is_named(parameter, offset_names)));
}

static void choose_extents(Guesses *guesses)
{
    const KernelSignature *signature = guesses->signature;
    // What an id is compared with, then a telling name, then any length.
    for (int pass = 0; pass < 3; pass++)
        for (int i = 0; i < signature->dimensions; i++)
            vector_each (parameter, &signature->parameters)
                if (!guesses->extents[i] && is_length(parameter) &&
                    !is_extent(guesses, parameter->name) &&
                    (pass == 0 ? parameter->bounds == i
                               : pass == 2 || is_named(parameter, extent_names[i])))
                    guesses->extents[i] = xstrdup(parameter->name);
    for (int i = 0; i < signature->dimensions; i++)
        if (!guesses->extents[i])
            guesses->extents[i] = guess_free_name(
                guesses, signature->dimensions == 1 ? "n" : (const char *[]){"nx", "ny", "nz"}[i]);
}

// Every length gets one value, so that a buffer is large enough whichever of them it spans.
static void guess_size(Guesses *guesses)
{
    const KernelSignature *signature = guesses->signature;
    choose_extents(guesses);
    Text count = {0};
    int factors = 0;
    for (; factors < signature->dimensions; factors++)
        text_printf(&count, "%s%s", factors ? " * " : "", guesses->extents[factors]);
    vector_each (parameter, &signature->parameters)
        if (factors == 1 && is_length(parameter) && !is_extent(guesses, parameter->name) &&
            ++factors)
            text_printf(&count, " * %s", parameter->name);
    guesses->count = text_take(&count);
    int64_t length = factors == 3 ? 64 : factors == 2 ? 512 : signature->has_loop ? 8192 : 1 << 20;
    vector_each (parameter, &signature->parameters)
        if (guess_is_variable(parameter))
            json_add_integer(guesses->size, parameter->name,
                             is_length(parameter) ||
                                     (factors > 1 && is_named(parameter, pitch_names))
                                 ? length
                                 : !is_named(parameter, offset_names));
    for (int i = 0; i < signature->dimensions; i++)
        if (!json_get(guesses->size, guesses->extents[i]))
            json_add_integer(guesses->size, guesses->extents[i], length);
    strings_printf(guesses->to_check,
                   "sizes: the values are guesses, and so is a work-item for each element.");
}

// Halves and doubles of the source's own value, or of a usual side of a group.
static cJSON *add_sides(Guesses *guesses, const char *name, int dimension, bool alike)
{
    int dimensions = guesses->signature->dimensions;
    const cJSON *own = cJSON_GetArrayItem(json_get(json_get(guesses->tunables, name), "values"), 0);
    int64_t usual = dimensions == 1 ? 64 : dimensions == 2 ? 8 : 4, values[8];
    bool keeps_own = cJSON_IsNumber(own) && own->valueint > 1;
    usual = keeps_own ? own->valueint : usual;
    size_t count = 0;
    for (int64_t eighths = dimension && !alike ? 1 : 2; eighths <= (dimension || alike ? 32 : 64);
         eighths *= 2)
        if (usual * eighths % 8 == 0)
            values[count++] = usual * eighths / 8;
    cJSON_DeleteItemFromObjectCaseSensitive(guesses->tunables, name);
    cJSON *tunable = cJSON_AddObjectToObject(guesses->tunables, name);
    json_add_integers(tunable, "values", values, count);
    json_add_integer(tunable, "default", usual);
    return tunable;
}

static void add_macro(Guesses *guesses, const OpenMacro *macro)
{
    int64_t number = macro->kind == OPEN_NUMBER;
    bool is_word = macro->kind == OPEN_TYPE ||
                   (macro->fallback && !number_parse_integer(macro->fallback, INT32_MIN, INT32_MAX,
                                                             &number, IGNORE_ERROR));
    // A default such as (2 * TILE) follows the others by itself.
    if (is_word && macro->fallback) {
        strings_printf(guesses->to_check,
                       "tunables: %s could be one too; the source makes it %.60s.", macro->name,
                       macro->fallback);
        return;
    }
    cJSON *values =
        cJSON_AddArrayToObject(cJSON_AddObjectToObject(guesses->tunables, macro->name), "values");
    cJSON_AddItemToArray(values, is_word ? cJSON_CreateString("float")
                                         : cJSON_CreateNumber((double)number));
}

static bool is_integer_expression(const Guesses *guesses, const char *text)
{
    SCOPED_STRINGS Strings names = {0};
    json_each (tunable, guesses->tunables)
        strings_add(&names, tunable->string);
    Names locals = names_from_strings("tunable", &names);
    Expression *expression = expression_parse_for_problem(text, &locals, IGNORE_ERROR);
    expression_free(expression);
    return expression != NULL;
}

// The side that the source asks for or implies, or NULL.
static const char *implied_side(const Guesses *guesses, int dimension)
{
    // Kernel Tuner's names.
    static const char *const usual[] = {"block_size_x", "block_size_y", "block_size_z"};
    const KernelSignature *signature = guesses->signature;
    const Strings *required = &signature->required_size, *array = &signature->local_array;
    const char *side = (size_t)dimension < required->count             ? required->items[dimension]
                       : json_get(guesses->tunables, usual[dimension]) ? usual[dimension]
                       : array->count == (size_t)signature->dimensions
                           ? array->items[array->count - 1 - (size_t)dimension]
                           : NULL;
    return side && is_integer_expression(guesses, side) ? side : NULL;
}

static void guess_local_size(Guesses *guesses)
{
    int dimensions = guesses->signature->dimensions;
    for (int i = 0; i < dimensions; i++) {
        const char *side = implied_side(guesses, i);
        bool alike = dimensions > 1 && text_equal(side, implied_side(guesses, !i));
        if (side &&
            cJSON_GetArraySize(json_get(json_get(guesses->tunables, side), "values")) == 1) {
            add_sides(guesses, side, i, alike);
        } else if (!side && !guesses->local_size_use) {
            guesses->local[i] =
                guess_free_name(guesses, (const char *[]){"local_x", "local_y", "local_z"}[i]);
            cJSON_AddFalseToObject(add_sides(guesses, guesses->local[i], i, false), "macro");
        }
        if (!guesses->local[i])
            guesses->local[i] = xstrdup(side              ? side
                                        : dimensions == 1 ? "64"
                                        : dimensions == 2 ? "8"
                                                          : "4");
    }
    if (guesses->local_size_use)
        strings_printf(guesses->to_check, "local: it must suit the kernel, which %s.",
                       guesses->local_size_use);
}

static void add_side(cJSON *list, const char *text)
{
    int64_t number;
    cJSON_AddItemToArray(list, number_parse_integer(text, 0, INT32_MAX, &number, IGNORE_ERROR)
                                   ? cJSON_CreateNumber((double)number)
                                   : cJSON_CreateString(text));
}

void guess_launch(Guesses *guesses)
{
    const KernelSignature *signature = guesses->signature;
    SCOPED Text switches = {0};
    vector_each (macro, &signature->macros)
        if (macro->kind == OPEN_SWITCH)
            text_printf(&switches, "%s%s", switches.length ? ", " : "", macro->name);
        else
            add_macro(guesses, macro);
    if (switches.length)
        strings_printf(guesses->to_check,
                       "options: the source tests whether these are defined: %s.", switches.data);
    guess_size(guesses);
    guess_local_size(guesses);
    vector_each (macro, &signature->macros)
        if (cJSON_GetArraySize(json_get(json_get(guesses->tunables, macro->name), "values")) == 1)
            strings_printf(guesses->to_check, "tunables.%s: list the values to try%s.", macro->name,
                           macro->fallback ? ""
                                           : "; the source gives it none, so this one is a guess");
    cJSON *global = cJSON_AddArrayToObject(guesses->stage, "global"),
          *local = cJSON_AddArrayToObject(guesses->stage, "local");
    for (int i = 0; i < signature->dimensions; i++) {
        add_side(global, guesses->extents[i]);
        add_side(local, guesses->local[i]);
        bool checked = false;
        vector_each (parameter, &signature->parameters)
            checked |= parameter->bounds == i;
        // Otherwise the work-items that fill up the last group would leave the buffers.
        bool simple = !guesses->local[i][strspn(guesses->local[i], "0123456789")] ||
                      json_get(guesses->tunables, guesses->local[i]);
        SCOPED char *rule = xasprintf(simple ? "%s %% %s == 0" : "%s %% (%s) == 0",
                                      guesses->extents[i], guesses->local[i]);
        if (!checked)
            cJSON_AddItemToArray(guesses->constraints, cJSON_CreateString(rule));
    }
}
