#include "problem/expected_outputs.h"

#include <math.h>
#include <string.h>

static size_t width_of(const ExpectedOutput *output)
{
    return scalar_bytes(output->memory->rule.type.scalar);
}

static bool is_all(const char *element, size_t width, int byte)
{
    while (width && (unsigned char)element[width - 1] == byte)
        width--;
    return !width;
}

static bool agrees(const ExpectedOutput *output, const char *content, Error *error)
{
    const Memory *memory = output->memory;
    return expected_compare(&memory->rule, &(ExpectedContent){(size_t)memory->bytes, output->want},
                            content, memory->name, &(double){0}, error);
}

// What is unwritten in both runs is made equal in them.
static void count_values(ExpectedOutput *output)
{
    const Memory *memory = output->memory;
    size_t width = width_of(output), count = (size_t)memory->bytes / width;
    bool may_be_unwritten = memory->poisoned && output->again;
    for (size_t i = 0; i < count; i++) {
        if (element_is_padding(memory->rule.type, i))
            continue;
        output->values++;
        if (may_be_unwritten && is_all(output->want + i * width, width, FIRST_POISON) &&
            is_all(output->again + i * width, width, SECOND_POISON)) {
            if (!output->unwritten++)
                output->is_unwritten = xcalloc(count, sizeof *output->is_unwritten);
            output->is_unwritten[i] = true;
            memset(output->again + i * width, FIRST_POISON, width);
            continue;
        }
        double value = (double)scalar_load(memory->rule.type.scalar, output->want, i);
        output->not_finite += !isfinite(value);
        output->zeros += value == 0;
    }
}

// In x += dt * v, an error in v is tiny beside x. So the usual tolerance is a share of what the
// kernel changes, as far as rounding allows.
static double share_of_change(const ExpectedOutput *output, double usual_size)
{
    enum { MOST_SAMPLES = 1 << 16 };
    const double least = 1.0 / 25;
    const Memory *memory = output->memory;
    ScalarType type = memory->rule.type.scalar;
    if (memory->poisoned || !output->buffer->usual_tolerance || type == SCALAR_HALF)
        return 1;
    SCOPED VECTOR(double) changes = {0};
    size_t count = (size_t)memory->bytes / width_of(output);
    for (size_t i = 0; i < count; i += count / MOST_SAMPLES | 1) {
        double change =
            (double)(scalar_load(type, output->want, i) - scalar_load(type, output->first, i));
        if (change != 0)
            vector_push(&changes, change);
    }
    double usual = expected_usual_size((VectorType){SCALAR_DOUBLE, 1}, (const char *)changes.items,
                                       changes.count * sizeof(double));
    return usual > 0 && usual < usual_size ? fmax(usual / usual_size, least) : 1;
}

static void scale_tolerance(const ExpectedOutput *output)
{
    ElementRule *rule = &output->memory->rule;
    double usual = expected_usual_size(rule->type, output->want, (size_t)output->memory->bytes);
    rule->relative *= share_of_change(output, usual);
    rule->absolute = fmax(rule->absolute, rule->relative * usual);
}

bool expected_output_examine(ExpectedOutput *output, const char *maker, Error *error)
{
    Memory *memory = output->memory;
    // Files of raw bytes are large, and none of this applies to them.
    if (output->again || scalar_is_real(memory->rule.type.scalar))
        count_values(output);
    if (output->buffer->scaled && memory->rule.relative > 0)
        scale_tolerance(output);
    Error cause;
    if (!output->again || agrees(output, output->again, &cause))
        return true;
    return error_set(
        error, ERROR_INPUT, "%s: two runs of %s disagree (%s). %s", output->buffer->place, maker,
        cause.message,
        memory->poisoned
            ? "If it reads or adds to this output, give that the role input_output and a "
              "'value'; otherwise it has a race, or needs a wider 'tolerance'"
            : "It has a race, or needs a wider 'tolerance'");
}

bool expected_output_is_exceeded(ExpectedOutput *output)
{
    size_t width = width_of(output), extra = 0;
    for (size_t i = 0; output->is_unwritten && i < (size_t)output->memory->bytes / width; i++) {
        if (output->is_unwritten[i]) {
            extra += !is_all(output->again + i * width, width, SECOND_POISON);
            memset(output->again + i * width, FIRST_POISON, width);
        }
    }
    return extra && agrees(output, output->again, IGNORE_ERROR);
}

void expected_output_set_poison(const ExpectedOutput *output)
{
    const Memory *memory = output->memory;
    size_t width = width_of(output), bytes = (size_t)memory->bytes;
    if (!memory->poisoned)
        return;
    if (scalar_is_real(memory->rule.type.scalar)) {
        memset(output->first, FIRST_POISON, bytes);
        return;
    }
    // Any fixed integer is sometimes the right one. This differs in the highest bit.
    memcpy(output->first, output->want, bytes);
    for (size_t i = 0; i < bytes / width; i++)
        if (!output->is_unwritten || !output->is_unwritten[i])
            ((unsigned char *)output->first)[(i + 1) * width - 1] ^= 0x80;
}

static bool check_output(const ExpectedOutput *output, const char *maker, Strings *remarks,
                         Error *error)
{
    const char *place = output->buffer->place, *name = output->memory->name;
    size_t written = output->values - output->unwritten;
    if (output->unwritten && !written)
        return error_set(error, ERROR_INPUT, "%s: %s never writes this output", place, maker);
    if (output->unwritten && output->unwritten >= written)
        return error_set(
            error, ERROR_INPUT,
            "%s: %s leaves %zu of its %zu values unwritten. If it is meant to, give the "
            "output a 'value' to start with",
            place, maker, output->unwritten, output->values);
    if (2 * output->not_finite > written && !output->memory->rule.same_bytes)
        return error_set(
            error, ERROR_INPUT,
            "%s: %zu of the %zu values from %s are NaN or infinite, so a wrong result "
            "could pass%s",
            place, output->not_finite, written, output->again ? maker : "'expect'",
            output->again ? ". Give the inputs a 'range' or a 'file' that suits the kernel" : "");
    if (output->unwritten)
        strings_printf(
            remarks,
            "%s leaves %zu of the %zu values of %s unwritten, and so must every configuration",
            maker, output->unwritten, output->values, name);
    if (output->not_finite && !output->memory->rule.same_bytes)
        strings_printf(remarks, "%zu of the %zu expected values of %s are NaN or infinite",
                       output->not_finite, output->values, name);
    return true;
}

bool expected_outputs_check(const ExpectedOutputs *outputs, const char *maker, Strings *remarks,
                            Error *error)
{
    const ExpectedOutput *computed = NULL;
    bool any_change = false, any_value = false;
    vector_each (output, outputs) {
        if (!check_output(output, maker, remarks, error))
            return false;
        bool changes = output->memory->poisoned || !agrees(output, output->first, IGNORE_ERROR);
        any_change |= changes;
        any_value |=
            changes && (!output->again ||
                        output->zeros + output->unwritten + output->not_finite < output->values);
        computed = output->again ? output : computed;
    }
    if (computed && !any_value)
        return error_set(
            error, ERROR_INPUT,
            "%s: %s %s, so a wrong configuration could pass. Give the inputs a 'range' or a "
            "'file' that suits the kernel, or say with 'expect' that this is right",
            computed->buffer->place, maker,
            any_change ? "gives only zeros" : "changes no output by more than the tolerance");
    if (!any_change)
        strings_add(remarks, "the outputs start as they are expected to end, so a kernel that did "
                             "nothing would pass");
    return true;
}
