#include "command/report/timeline.h"

#include "base/map.h"
#include "command/subcommand.h"

#include <string.h>
#include <strings.h>

// A row of `layers`, of `model plan`, or of both.
typedef struct {
    const cJSON *row, *planned;
    size_t position;
} TimelineStep;

typedef VECTOR(TimelineStep) TimelineSteps;

static TimelineSteps steps_of_plan(const cJSON *rows, const cJSON *plan)
{
    SCOPED_WITH(map_free) Map positions = {0};
    SCOPED VECTOR(const cJSON *) listed = {0};
    json_each (row, rows) {
        map_set(&positions, json_string(row, "name"), listed.count);
        vector_push(&listed, row);
    }
    TimelineSteps steps = {0};
    json_each (planned, json_get(plan, "layers")) {
        size_t position;
        bool is_listed = map_get(&positions, json_string(planned, "name"), &position);
        vector_push(&steps, (TimelineStep){is_listed ? listed.items[position] : NULL, planned});
    }
    return steps;
}

static int compare_launches(const void *a, const void *b)
{
    const TimelineStep *first = a, *second = b;
    int64_t gap =
        json_integer(first->row, "first_launch") - json_integer(second->row, "first_launch");
    return gap ? (gap > 0) - (gap < 0) : first->position > second->position ? 1 : -1;
}

static TimelineSteps steps_of_rows(const cJSON *rows)
{
    TimelineSteps steps = {0};
    json_each (row, rows) {
        TimelineStep step = {row, NULL, steps.count};
        // OpenVINO's counters also list the nodes that it optimised away.
        const char *status = json_string(row, "status");
        if (strcmp(status, "not_run") != 0 && strcmp(status, "optimized_out") != 0)
            vector_push(&steps, step);
    }
    vector_sort(&steps, compare_launches);
    return steps;
}

// The time that `layers` shows comes first, so that the two agree.
static double time_of(const TimelineStep *step, const char **basis)
{
    const cJSON *planned = step->planned, *timing = json_get(step->row, "timing");
    double launches = json_get(step->row, "launches") ? json_number(step->row, "launches") : 1;
    double own_us = json_number(cJSON_IsObject(timing) ? timing : step->row, "time_us");
    // A captured program timed all the launches of a kernel together.
    double run_us = planned ? json_number(planned, "run_us") : json_number(step->row, "total_us");
    double expected_us = json_number(planned, "expected_us");
    bool is_from_run = own_us > 0 ? strcmp(json_string(timing, "by"), "run") == 0 : run_us > 0;
    *basis = is_from_run                                    ? "run"
             : own_us > 0 || json_bool(planned, "measured") ? "measured"
             : expected_us > 0                              ? "estimate"
                                                            : NULL;
    return own_us > 0 ? own_us * launches : run_us > 0 ? run_us : expected_us;
}

// NULL unless several operations run as this one. The caller frees it.
static char *explain_fusion(const cJSON *row)
{
    const cJSON *type = cJSON_GetArrayItem(json_get(row, "operators"), 0);
    Text parts = {0};
    if (cJSON_GetArraySize(json_get(row, "nodes")) > 1) {
        json_each (node, json_get(row, "nodes")) {
            text_separate(&parts, node->next ? ", " : " and ");
            text_printf(&parts, "%s '%s'", type->valuestring, node->valuestring);
            type = type->next;
        }
    } else if (strchr(json_string(row, "fused"), ',')) {
        SCOPED_STRINGS Strings nodes = strings_split(json_string(row, "fused"), ",");
        vector_each (node, &nodes) {
            text_separate(&parts, node == vector_last(&nodes) ? " and " : ", ");
            text_printf(&parts, "'%s'", *node);
        }
    } else if (json_integer(row, "fused_operations")) {
        size_t count = (size_t)json_integer(row, "fused_operations");
        text_printf(&parts, "it and %zu more operation%s", count, text_plural(count));
    }
    if (parts.length)
        text_append(&parts, " run as one kernel, so no tensor is stored between them");
    return parts.data;
}

// NULL unless it only converts a tensor. The caller frees it.
static char *explain_conversion(const TimelineStep *step, const TimelineStep *end)
{
    if (step->planned)
        return json_get(step->planned, "why") ? xstrdup(json_string(step->planned, "why")) : NULL;
    if (strcasecmp(json_string(step->row, "type"), "reorder") != 0 &&
        !text_starts_with(json_string(step->row, "kernel"), "reorder"))
        return NULL;
    const char *from = json_string(step->row, "input_tensor"),
               *to = json_string(step->row, "output_tensor");
    if (!*from || !*to)
        return xstrdup("it changes a tensor's layout or type");
    const TimelineStep *reader = step + 1;
    while (reader < end && strcmp(json_string(reader->row, "input_tensor"), to) != 0)
        reader++;
    return reader == end
               ? xasprintf("it turns %s into %s", from, to)
               : xasprintf("it turns %s into %s, as '%s' reads it with %s", from, to,
                           json_string(reader->row, "name"), json_string(reader->row, "kernel"));
}

static void describe_step(const TimelineStep *step, const TimelineStep *end, cJSON *object)
{
    const cJSON *own = step->planned ? step->planned : step->row;
    json_add_string(object, "name", json_string(own, "name"));
    if (json_get(step->row, "row"))
        json_add_integer(object, "row", json_integer(step->row, "row"));
    json_add_string(object, "summary",
                    json_string(own, json_get(own, "summary") ? "summary" : "type"));
    json_add_string(object, "kernel", json_string(own, "kernel"));
    if (json_get(own, "launches"))
        json_add_integer(object, "launches", json_integer(own, "launches"));
    json_add_owned(object, "fusion", explain_fusion(step->row));
    json_add_owned(object, "reorder", explain_conversion(step, end));
    const cJSON *unfused = json_get(step->row, "unfused");
    cJSON_AddItemToObject(object, "unfused",
                          unfused ? cJSON_Duplicate(unfused, true) : cJSON_CreateArray());
}

static void describe_steps(const TimelineSteps *steps, cJSON *data)
{
    const char *basis;
    double total_us = 0, start_us = 0;
    int64_t untimed = 0, estimated = 0;
    vector_each (step, steps)
        total_us += time_of(step, &basis);
    cJSON *list = cJSON_AddArrayToObject(data, "steps");
    vector_each (step, steps) {
        cJSON *object = json_append_object(list);
        double time_us = time_of(step, &basis);
        describe_step(step, steps->items + steps->count, object);
        json_add_real(object, "start_us", start_us);
        json_add_real(object, "time_us", time_us);
        json_add_real(object, "share", total_us > 0 ? time_us / total_us : 0);
        json_add_string(object, "basis", basis);
        start_us += time_us;
        untimed += !basis;
        estimated += text_equal(basis, "estimate");
    }
    json_add_real(data, "time_us", total_us);
    json_add_integer(data, "untimed", untimed);
    json_add_integer(data, "estimated", estimated);
}

// Of OpenVINO's outputs, an executed graph has an order and fusions; its counters have neither.
static const char *order_of(const cJSON *listing)
{
    const cJSON *first = cJSON_GetArrayItem(json_get(listing, "layers"), 0);
    return json_get(first, "first_launch")                                   ? "first launch"
           : json_get(first, "fused_operations") || json_get(first, "fused") ? "launch"
                                                                             : "list";
}

bool timeline_describe(Workspace *workspace, Task *task, const cJSON *listing, Outcome *outcome,
                       Error *error)
{
    const cJSON *rows = json_get(listing, "layers");
    bool is_model = json_get(listing, "model") && !json_get(listing, "row_kind");
    SCOPED_JSON cJSON *plan =
        is_model ? subcommand_run(workspace, task, error, "model", "plan", NULL) : NULL;
    bool is_planned = cJSON_GetArraySize(json_get(plan, "layers"));
    if (is_model && !is_planned)
        outcome_note(outcome, "the model has no plan, so its reorders are missing: %s",
                     plan ? json_string(plan, "message") : error->message);
    SCOPED TimelineSteps steps = is_planned ? steps_of_plan(rows, plan) : steps_of_rows(rows);
    describe_steps(&steps, outcome->data);
    json_add_string(outcome->data, "order", is_planned ? "plan" : order_of(listing));
    json_each (note, json_get(plan, "notes"))
        outcome_note(outcome, "%s", note->valuestring);
    return task_continue(task, error);
}
