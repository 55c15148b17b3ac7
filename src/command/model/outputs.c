#include "command/model/outputs.h"

#include "command/model/describe.h"

#include <inttypes.h>
#include <math.h>

// JSON has no infinity, and a script that compares the error with a bound must see a large one.
static void add_error(cJSON *object, const char *name, double error)
{
    json_add_real(object, name, fmin(error, 1e308));
}

static char *name_mismatch(const Array *got, const Array *wanted, const OutputComparison *result)
{
    if (result->place == NOWHERE) {
        return xasprintf("its shape is %s, but %s was expected", shape_text(&got->shape).text,
                         shape_text(&wanted->shape).text);
    }
    return xasprintf("element %" PRId64 " is %.7g, but %.7g was expected; %" PRId64 " of %" PRId64
                     " are too far off",
                     result->place, array_real(got, result->place),
                     array_real(wanted, result->place), result->differing, array_count(got));
}

static void describe_values(const Array *output, cJSON *row)
{
    int64_t largest = NOWHERE, not_finite = 0;
    double least = INFINITY, most = -INFINITY;
    for (int64_t i = 0, count = array_count(output); i < count; i++) {
        double value = array_real(output, i);
        not_finite += !isfinite(value);
        if (!isfinite(value))
            continue;
        largest = value > most ? i : largest;
        least = fmin(least, value);
        most = fmax(most, value);
    }
    describe_shape(row, "shape", &output->shape);
    json_add_integer(row, "not_finite", not_finite);
    if (largest == NOWHERE)
        return;
    json_add_real(row, "min", least);
    json_add_real(row, "max", most);
    json_add_integer(row, "argmax", largest);
}

void outputs_report(const Network *network, const Array *outputs, const Array *expected,
                    const OutputTolerance *tolerance, Outcome *outcome)
{
    cJSON *rows = cJSON_AddArrayToObject(outcome->data, "outputs");
    bool compared = false, all_match = true;
    double worst = 0;
    for (size_t i = 0; i < network->outputs.count; i++) {
        cJSON *row = json_append_object(rows);
        json_add_string(row, "name", network->outputs.items[i].name);
        describe_values(&outputs[i], row);
        if (!expected[i].data)
            continue;
        OutputComparison result = output_compare(&outputs[i], &expected[i], tolerance);
        cJSON_AddBoolToObject(row, "matches", result.matches);
        add_error(row, "max_error", result.max_error);
        add_error(row, "worst_error", result.place == NOWHERE ? INFINITY : result.error);
        add_error(row, "allowed_error", result.allowed);
        if (!result.matches)
            json_add_owned(row, "mismatch", name_mismatch(&outputs[i], &expected[i], &result));
        compared = true;
        all_match = all_match && result.matches;
        worst = fmax(worst, result.max_error);
    }
    if (compared) {
        cJSON_AddBoolToObject(outcome->data, "matches", all_match);
        add_error(outcome->data, "max_error", worst);
    } else {
        cJSON_AddNullToObject(outcome->data, "matches");
        cJSON_AddNullToObject(outcome->data, "max_error");
    }
    if (!all_match)
        outcome->status = STATUS_NO;
}
