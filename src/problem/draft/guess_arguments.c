#include "problem/draft/guess.h"

#include "reference/scalar.h"

#include <string.h>

// The widest type of OpenCL C.
enum { UNKNOWN_TYPE_BYTES = 128 };

// A macro that stands for a type starts as float.
static const char *known_type(const Guesses *guesses, const char *name, VectorType *type)
{
    const cJSON *word =
        cJSON_GetArrayItem(json_get(json_get(guesses->tunables, name), "values"), 0);
    name = cJSON_IsString(word) ? word->valuestring : name;
    return vector_type_parse(name, type) ? name : NULL;
}

// What holds one element: `repeats` of the type.
static const char *element_type(const Guesses *guesses, const SignatureParameter *parameter,
                                size_t *repeats, VectorType *type)
{
    bool alike = true;
    size_t widest = 1;
    vector_each (name, &parameter->types) {
        size_t bytes =
            known_type(guesses, *name, type) ? vector_type_bytes(*type) : UNKNOWN_TYPE_BYTES;
        widest = bytes > widest ? bytes : widest;
        alike &= text_equal(*name, *parameter->types.items);
    }
    const char *name = alike ? known_type(guesses, *parameter->types.items, type) : NULL;
    *repeats = parameter->types.count * (name ? 1 : widest);
    if (name)
        return name;
    strings_printf(guesses->to_check,
                   "%s: its elements have no one built-in type, so it is zero bytes, and perhaps "
                   "too many; give it a \"file\".",
                   parameter->name);
    vector_type_parse("uchar", type);
    return NULL;
}

static const char *role_of(const SignatureParameter *parameter)
{
    return !parameter->written ? "input" : parameter->read ? "input_output" : "output";
}

static void add_buffer(Guesses *guesses, const SignatureParameter *parameter, cJSON *buffer)
{
    size_t repeats;
    VectorType type;
    const char *name = element_type(guesses, parameter, &repeats, &type);
    json_add_string(buffer, "type", name ? name : "uchar");
    json_add_owned(buffer, "count",
                   repeats > 1 ? xasprintf("%zu * %s", repeats, guesses->count)
                               : xstrdup(guesses->count));
    json_add_string(buffer, "role", role_of(parameter));
    // With a first value, an output need not be written in full.
    if (!name || (parameter->written && !parameter->read))
        json_add_integer(buffer, "value", 0);
}

static void add_image(Guesses *guesses, const SignatureParameter *parameter, cJSON *buffer)
{
    const char *pixel = *parameter->types.items;
    cJSON *image = cJSON_AddObjectToObject(buffer, "image");
    json_add_string(image, "width", guesses->extents[0]);
    json_add_string(image, "height", guesses->extents[1] ? guesses->extents[1] : "1");
    json_add_string(image, "order", "RGBA");
    json_add_string(image, "channel_type",
                    text_equal(pixel, "uint4")  ? "UNSIGNED_INT8"
                    : text_equal(pixel, "int4") ? "SIGNED_INT32"
                                                : "FLOAT");
    json_add_string(buffer, "role", role_of(parameter));
}

static cJSON *value_of_type(Guesses *guesses, const SignatureParameter *parameter,
                            const char *wanted)
{
    VectorType type;
    const char *name = known_type(guesses, wanted, &type);
    cJSON *value = cJSON_CreateObject();
    if (!name) {
        strings_printf(guesses->to_check, "args: fill in %s, whose type %s can't be guessed.",
                       parameter->name, wanted);
        json_add_string(value, "bytes", "fill in");
    } else if (guess_is_variable(parameter)) {
        json_add_string(value, name, parameter->name);
    } else {
        cJSON_AddNumberToObject(value, name, scalar_is_real(type.scalar) ? 0.5 : 1);
    }
    return value;
}

static cJSON *argument_for(Guesses *guesses, const SignatureParameter *parameter)
{
    if (parameter->kind == PARAMETER_BUFFER || parameter->kind == PARAMETER_IMAGE) {
        (parameter->kind == PARAMETER_IMAGE ? add_image : add_buffer)(
            guesses, parameter, cJSON_AddObjectToObject(guesses->buffers, parameter->name));
        return cJSON_CreateString(parameter->name);
    }
    if (parameter->kind == PARAMETER_VALUE && !parameter->is_struct)
        return value_of_type(guesses, parameter, *parameter->types.items);
    cJSON *argument = cJSON_CreateObject();
    if (parameter->kind == PARAMETER_SAMPLER) {
        json_add_string(cJSON_AddObjectToObject(argument, "sampler"), "filter", "nearest");
    } else if (parameter->kind == PARAMETER_LOCAL) {
        size_t repeats;
        VectorType type;
        element_type(guesses, parameter, &repeats, &type);
        Text bytes = {0};
        text_printf(&bytes, "%zu", repeats * vector_type_bytes(type));
        for (int i = 0; i < guesses->signature->dimensions; i++)
            text_printf(&bytes, strpbrk(guesses->local[i], "+-/%?<>|&^") ? " * (%s)" : " * %s",
                        guesses->local[i]);
        json_add_owned(argument, "local", text_take(&bytes));
    } else {
        cJSON *members = cJSON_AddArrayToObject(argument, "struct");
        vector_each (type, &parameter->types)
            cJSON_AddItemToArray(members, value_of_type(guesses, parameter, *type));
    }
    return argument;
}

void guess_arguments(Guesses *guesses)
{
    cJSON *arguments = cJSON_AddArrayToObject(guesses->stage, "args");
    SCOPED Text invented = {0};
    vector_each (parameter, &guesses->signature->parameters) {
        cJSON_AddItemToArray(arguments, argument_for(guesses, parameter));
        if (parameter->kind == PARAMETER_VALUE && !guess_is_variable(parameter))
            text_printf(&invented, "%s%s", invented.length ? ", " : "", parameter->name);
    }
    strings_printf(
        guesses->to_check,
        "buffers: each count is a guess, and the data is random; give indices a \"range\".");
    if (invented.length)
        strings_printf(guesses->to_check, "args: give %s real values.", invented.data);
}
