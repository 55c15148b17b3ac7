#include "openvino/outputs.h"

#include <math.h>
#include <string.h>

// Rounding adds up over a whole network, so these are wider than one layer's.
#define F32_TOLERANCE 1e-3
#define F16_TOLERANCE 3e-2

static double tolerance_of(const OvCompiled *compiled)
{
    vector_each (layer, &compiled->layers)
        if (strcmp(layer->output.type, "F16") == 0)
            return F16_TOLERANCE;
    return F32_TOLERANCE;
}

static double root_mean_square(const OvOutput *output)
{
    double squares = 0;
    for (size_t i = 0; i < output->count; i++)
        if (isfinite(output->values[i]))
            squares += (double)output->values[i] * output->values[i];
    return output->count ? sqrt(squares / (double)output->count) : 0;
}

static double element_error(double want, double got, double rms)
{
    if (want == got || (isnan(want) && isnan(got)))
        return 0;
    return isfinite(want) && isfinite(got) ? fabs(got - want) / (fabs(want) + rms) : INFINITY;
}

static bool have_same_sizes(const OvCompiled *a, const OvCompiled *b)
{
    bool same = a->outputs.count == b->outputs.count;
    for (size_t i = 0; same && i < a->outputs.count; i++)
        same = a->outputs.items[i].count == b->outputs.items[i].count;
    return same;
}

double openvino_output_error(const OvCompiled *want, const OvCompiled *got, char **where)
{
    if (!have_same_sizes(want, got)) {
        if (where)
            *where = xstrdup("the outputs have other sizes");
        return INFINITY;
    }
    double worst = 0, tolerance = tolerance_of(want);
    size_t worst_output = 0, position = 0;
    for (size_t k = 0; k < want->outputs.count; k++) {
        const OvOutput *output = &want->outputs.items[k];
        double rms = root_mean_square(output);
        for (size_t i = 0; i < output->count; i++) {
            double error =
                element_error(output->values[i], got->outputs.items[k].values[i], rms) / tolerance;
            if (error > worst) {
                worst = error;
                worst_output = k;
                position = i;
            }
        }
    }
    if (worst > 1 && where)
        *where = xasprintf("element %zu of the output '%s' is %g, and was %g", position,
                           want->outputs.items[worst_output].name,
                           (double)got->outputs.items[worst_output].values[position],
                           (double)want->outputs.items[worst_output].values[position]);
    return worst;
}

static const char *blindness_of(const OvOutput *output, double tolerance)
{
    bool finite = false, equal = true, saturated = true;
    for (size_t i = 0; i < output->count; i++) {
        double value = output->values[i], first = output->values[0];
        finite |= isfinite(value);
        equal &= fabs(value - first) <= tolerance * fabs(first);
        saturated &= fabs(value) < F32_TOLERANCE || fabs(value - 1) < F32_TOLERANCE;
    }
    if (!finite)
        return "they have no finite value";
    if (equal && output->count > 1)
        return output->values[0] == 0 ? "they are all zero"
                                      : "they are all equal, as with constant weights";
    // Values that are merely small are compared on their own scale.
    return saturated && root_mean_square(output) > F32_TOLERANCE
               ? "they are all 0 or 1, as from a saturated softmax"
               : NULL;
}

const char *openvino_outputs_blind(const OvCompiled *want, const OvCompiled *other)
{
    // Some layers may reach only one output, so each must be able to show a fault.
    vector_each (output, &want->outputs) {
        const char *reason = blindness_of(output, tolerance_of(want));
        if (reason)
            return reason;
    }
    return openvino_output_error(want, other, NULL) > 1 ? NULL
                                                        : "they stay the same with other inputs";
}
