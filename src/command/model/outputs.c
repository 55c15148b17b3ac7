// What `run` says about the outputs.
#include "command/model/describe.h"

#include <math.h>

// JSON has no infinity, and a script that compares the error with a bound must see a large one.
static void add_error(cJSON *object, const char *name, double error)
{
    json_add_real(object, name, fmin(error, 1e308));
}

static void describe_values(const Array *output, cJSON *row)
{
    OutputSummary summary = output_summarize(output);
    json_add_integers(row, "shape", output->shape.size, (size_t)output->shape.rank);
    json_add_integer(row, "not_finite", summary.not_finite);
    if (summary.argmax == NOWHERE)
        return;
    json_add_real(row, "min", summary.min);
    json_add_real(row, "max", summary.max);
    json_add_integer(row, "argmax", summary.argmax);
}

static void describe_check(const ModelRun *run, cJSON *data)
{
    const LayerCheck *check = &run->check;
    const Placement *wrong = check->first_wrong;
    json_add_string(data, "first_wrong", wrong ? wrong->name : NULL);
    if (!run->checks && !run->differs)
        return;
    cJSON *object = cJSON_AddObjectToObject(data, "check");
    json_add_integer(object, "layers", (int64_t)check->layers);
    json_add_string(object, "fault", !wrong ? NULL : check->not_finite ? "not_finite" : "wrong");
    json_add_string(object, "kernel", wrong ? wrong->choice.kernel->name : NULL);
    json_add_owned(object, "message",
                   layer_check_explain(check, run->planning.network, run->differs));
}

void describe_outputs(const ModelRun *run, Outcome *outcome)
{
    const Network *network = run->planning.network;
    const Array *outputs = run->inference.outputs, *expected = run->expected;
    cJSON *rows = cJSON_AddArrayToObject(outcome->data, "outputs");
    bool compared = false;
    double worst = 0;
    for (size_t i = 0; i < network->outputs.count; i++) {
        cJSON *row = json_append_object(rows);
        json_add_string(row, "name", network->outputs.items[i].name);
        describe_values(&outputs[i], row);
        if (!expected[i].data)
            continue;
        OutputComparison result = run->comparisons[i];
        cJSON_AddBoolToObject(row, "matches", result.matches);
        add_error(row, "max_error", result.max_error);
        add_error(row, "worst_error", result.place == NOWHERE ? INFINITY : result.error);
        add_error(row, "allowed_error", result.allowed);
        if (!result.matches)
            json_add_owned(row, "mismatch",
                           output_explain_mismatch(&outputs[i], &expected[i], &result));
        compared = true;
        worst = fmax(worst, result.max_error);
    }
    if (compared) {
        cJSON_AddBoolToObject(outcome->data, "matches", !run->differs);
        add_error(outcome->data, "max_error", worst);
    } else {
        cJSON_AddNullToObject(outcome->data, "matches");
        cJSON_AddNullToObject(outcome->data, "max_error");
    }
    describe_check(run, outcome->data);
    if (run->differs || run->check.first_wrong)
        outcome->status = STATUS_NO;
}
