#include "model/lower/operator.h"

#include <ctype.h>
#include <string.h>

const Operator *operator_find(const char *name)
{
    static const Operator *const tables[] = {
        activation_operators,  arithmetic_operators,
        arrange_operators,     cast_operators,
        constant_operators,    convolution_operators,
        attention_operators,   microsoft_attention_operators,
        einsum_operators,      enlarge_operators,
        matrix_operators,      pad_operators,
        pool_operators,        reduce_operators,
        reshape_operators,     resize_operators,
        function_operators,    gather_operators,
        norm_operators,        rotary_operators,
        scatter_operators,     top_k_operators,
        slice_operators,       fake_quantize_operators,
        quantize_operators,    quantized_operators,
        grid_sample_operators,
    };
    for (size_t i = 0; i < COUNT_OF(tables); i++)
        for (const Operator *row = tables[i]; row->name; row++)
            if (strcmp(row->name, name) == 0)
                return row;
    return NULL;
}

// '\0' past the last input.
static int letter_at(const Operator *row, size_t position)
{
    size_t count = strcspn(row->inputs, "+");
    if (position < count)
        return row->inputs[position];
    return row->inputs[count] ? row->inputs[count - 1] : '\0';
}

Role operator_role(const Operator *row, size_t position)
{
    return row ? (Role)toupper(letter_at(row, position)) : ROLE_DATA;
}

static void check_inputs(const Operator *row, Lowering *lowering)
{
    for (size_t i = 0; i < lowering->node->inputs.count || i < strcspn(row->inputs, "+"); i++) {
        int letter = letter_at(row, i);
        if (isupper(letter) && !lowering_has_input(lowering, i))
            lowering_invalid(lowering, "its input %zu is missing", i + 1);
        if (!letter && lowering_has_input(lowering, i))
            lowering_unsupported(lowering, "we don't know what its input %zu means", i + 1);
    }
}

// What follows the name in the operator's list: "" for numbers, "=a|b" for words, or NULL.
static const char *find_entry(const Strings *entries, const char *name)
{
    vector_each (entry, entries)
        if (strcspn(*entry, "=") == strlen(name) && text_starts_with(*entry, name))
            return *entry + strlen(name);
    return NULL;
}

static bool is_understood(const Attribute *attribute, const char *entry)
{
    if (!*entry || !attribute->text)
        return !*entry && attribute->numbers.data;
    SCOPED_STRINGS Strings words = strings_split(entry + 1, "|");
    Names names = names_from_strings("word", &words);
    return entry[1] == '*' || names_find(&names, attribute->text) >= 0;
}

static void check_attributes(const Operator *row, Lowering *lowering)
{
    SCOPED_STRINGS Strings entries = strings_split(row->attributes ? row->attributes : "", " ");
    // A hint about memory, which most operators had in opset 1.
    strings_add(&entries, "consumed_inputs");
    vector_each (attribute, &lowering->node->attributes) {
        const char *entry = find_entry(&entries, attribute->name);
        if (!entry) {
            lowering_unsupported(lowering, "we don't know its attribute '%s'", attribute->name);
        } else if (!is_understood(attribute, entry)) {
            lowering_unsupported(lowering, "its %s is %s, but we know only %s", attribute->name,
                                 attribute->text ? attribute->text : "of another type",
                                 *entry ? entry + 1 : "numbers");
        }
    }
}

bool operator_check(const Operator *row, Lowering *lowering)
{
    check_inputs(row, lowering);
    check_attributes(row, lowering);
    return !lowering_failed(lowering);
}
