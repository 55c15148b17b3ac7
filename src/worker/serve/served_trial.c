#include "worker/serve/requests.h"

#include "layer/spec.h"
#include "reference/reference.h"
#include "worker/protocol_plan.h"
#include "worker/serve/buffer.h"
#include "worker/serve/trial_timing.h"

#include <CL/cl_ext.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/mman.h>

typedef struct ServedTrial {
    Plan plan;
    BuiltPlan steps;
    bool loaded, prepared;
    Layer layer;
    int64_t reference_id;
    Reference *reference; // mapped; NULL for a probe
    size_t reference_bytes;
    int data_set; // they are loaded from the last to the first, which is the one that is timed
    Buffer *buffers[BUFFER_COUNT];
    BoundMemory *memory; // a problem has this in place of the layer, the reference and the buffers
} ServedTrial;

void served_trial_free(WorkerState *state)
{
    SCOPED ServedTrial *trial = state->trial;
    if (!trial)
        return;
    built_plan_free(&trial->steps);
    plan_free(&trial->plan);
    bound_memory_free(trial->memory);
    if (trial->reference)
        munmap(trial->reference, trial->reference_bytes);
    state->trial = NULL;
}

static void describe_resources(const WorkerState *state, const BuiltLaunch *step, cJSON *use)
{
    json_add_string(use, "entry", step->launch->entry);
    json_add_integer(use, "local_memory_bytes",
                     launch_query_bytes(&state->runtime, step, CL_KERNEL_LOCAL_MEM_SIZE));
    json_add_integer(use, "private_memory_bytes",
                     launch_query_bytes(&state->runtime, step, CL_KERNEL_PRIVATE_MEM_SIZE));
    json_add_integer(use, "max_work_group_size",
                     launch_query_size(&state->runtime, step, CL_KERNEL_WORK_GROUP_SIZE));
    json_add_integer(
        use, "work_group_multiple",
        launch_query_size(&state->runtime, step, CL_KERNEL_PREFERRED_WORK_GROUP_SIZE_MULTIPLE));
    // This extension brings the query.
    if (device_has(state->runtime.device, CAPABILITY_REQUIRED_SUBGROUP_SIZE))
        json_add_integer(use, "spill_bytes",
                         launch_query_bytes(&state->runtime, step, CL_KERNEL_SPILL_MEM_SIZE_INTEL));
}

bool served_trial_build(WorkerState *state, const Message *request, Message *answer, Error *error)
{
    served_trial_free(state);
    ServedTrial *trial = state->trial = xcalloc(1, sizeof *trial);
    SCOPED Text log = {0};
    bool ok = wire_to_plan(json_get(request->body, "plan"), &trial->plan, error) &&
              built_plan_create(&state->runtime, &trial->plan, &trial->steps, &log, error);
    json_add_string(answer->body, "log", text_view(&log));
    cJSON *resources = cJSON_AddArrayToObject(answer->body, "resources");
    vector_each (step, &trial->steps)
        describe_resources(state, step, json_append_object(resources));
    if (!ok)
        served_trial_free(state);
    return ok;
}

static bool map_reference(ServedTrial *trial, const Message *request, Error *error)
{
    if (!spec_parse(json_string(request->body, "layer"), &trial->layer, error))
        return false;
    if (!layer_is_concrete(&trial->layer))
        return error_set(error, ERROR_USAGE, "a trial's layer must be concrete");
    trial->reference_id = json_integer(request->body, "reference");
    trial->reference_bytes = reference_bytes(&trial->layer);
    void *block = mmap(NULL, trial->reference_bytes, PROT_READ, MAP_SHARED, request->descriptor, 0);
    if (block == MAP_FAILED)
        return error_errno(error, "can't map the reference");
    trial->reference = block;
    trial->data_set = reference_data_sets(block) - 1;
    return true;
}

static const Reference *data_of(const ServedTrial *trial)
{
    return reference_data_set(trial->reference, trial->data_set);
}

static bool write_buffer(WorkerState *state, const ServedTrial *trial, BufferId id, Error *error)
{
    void *content = buffer_staging(state, trial->buffers[id]);
    reference_fill_buffer(data_of(trial), &trial->layer, id, trial->plan.weights_layout, content);
    return buffer_write(state, trial->buffers[id], content, error);
}

// Names all that the content depends on, so that the trials that can share the buffer do.
static char *name_operand(const ServedTrial *trial, BufferId id)
{
    Text name = {0};
    text_printf(&name, "reference %" PRId64 " at %td", trial->reference_id,
                reference_values(data_of(trial), id) - reference_values(trial->reference, 0));
    if (id < BUFFER_WEIGHTS) {
        text_printf(&name, " layout %d ", (int)trial->layer.inputs[id].layout);
        tensor_append_padding(&trial->layer.inputs[id], &name);
    } else if (id == BUFFER_WEIGHTS) {
        text_printf(&name, " layout %d", (int)trial->plan.weights_layout);
    }
    return text_take(&name);
}

static bool load_operand(WorkerState *state, ServedTrial *trial, BufferId id, Error *error)
{
    size_t bytes = reference_buffer_bytes(&trial->layer, id, trial->plan.weights_layout);
    if (!bytes || (trial->layer.in_place && id == BUFFER_INPUT + 1))
        return true;
    if (id == BUFFER_OUTPUT)
        return (trial->buffers[id] = buffer_get(state, "output", bytes, GUARD_OUTPUT, error));
    SCOPED char *name = name_operand(trial, id);
    const Buffer *buffer = trial->buffers[id] = buffer_get(state, name, bytes, GUARD_INPUT, error);
    return buffer && (buffer->written || write_buffer(state, trial, id, error));
}

static bool load_scratch(WorkerState *state, ServedTrial *trial, size_t position, Error *error)
{
    size_t bytes = (size_t)trial->plan.scratch_bytes.items[position];
    SCOPED char *name = xasprintf("scratch %zu", position);
    return !bytes || (trial->buffers[BUFFER_SCRATCH + position] =
                          buffer_get(state, name, bytes, GUARD_SCRATCH, error));
}

static bool bind_buffers(const ServedTrial *trial, Error *error)
{
    cl_mem memories[BUFFER_COUNT];
    for (int id = 0; id < BUFFER_COUNT; id++)
        memories[id] = trial->buffers[id] ? trial->buffers[id]->memory : NULL;
    if (trial->layer.in_place)
        memories[BUFFER_INPUT + 1] = memories[BUFFER_OUTPUT];
    return built_plan_bind(&trial->steps, memories, error);
}

// PoCL would abort. NVIDIA allows more than it reports, and refuses a launch that has too much.
static bool check_local_memory(const WorkerState *state, const BuiltLaunch *step, Error *error)
{
    int64_t used = launch_query_bytes(&state->runtime, step, CL_KERNEL_LOCAL_MEM_SIZE);
    return used <= state->device->local_memory_bytes ||
           device_has(state->device, CAPABILITY_INLINE_PTX) ||
           error_set(error, ERROR_DEVICE,
                     "'%s' uses %" PRId64 " bytes of local memory, and the device has %" PRId64,
                     step->launch->entry, used, state->device->local_memory_bytes);
}

// The use of local memory includes the arguments', so it is checked after they are set.
static bool load_problem(WorkerState *state, ServedTrial *trial, const Message *request,
                         Error *error)
{
    bool ok = (trial->memory = bound_memory_new(state, request, &trial->steps, error));
    vector_each (step, &trial->steps)
        ok = ok && check_local_memory(state, step, error);
    return trial->loaded =
               ok && (!json_bool(request->body, "timed") || timing_get_ready(state, error));
}

bool served_trial_load(WorkerState *state, const Message *request, Message *answer, Error *error)
{
    ServedTrial *trial = state->trial;
    bool next = trial && trial->loaded && trial->data_set > 0;
    if (!next && (!trial || trial->loaded || trial->reference || trial->memory))
        return error_set(error, ERROR_USAGE, "no trial has just been built");
    buffers_start_round(state);
    if (json_get(request->body, "memory"))
        return load_problem(state, trial, request, error);
    trial->data_set -= next;
    trial->prepared = false;
    bool ok = next || !json_get(request->body, "reference") || map_reference(trial, request, error);
    cJSON_AddBoolToObject(answer->body, "more_data", trial->data_set > 0);
    vector_each (step, &trial->steps)
        ok = ok && check_local_memory(state, step, error);
    for (int id = 0; ok && trial->reference && id < BUFFER_SCRATCH; id++)
        ok = load_operand(state, trial, id, error);
    for (size_t i = 0; ok && i < trial->plan.scratch_bytes.count; i++)
        ok = load_scratch(state, trial, i, error);
    trial->loaded = ok && bind_buffers(trial, error) &&
                    (!json_bool(request->body, "timed") || timing_get_ready(state, error));
    return trial->loaded;
}

static ServedTrial *require_loaded(const WorkerState *state, Error *error)
{
    if (state->trial && state->trial->loaded)
        return state->trial;
    error_set(error, ERROR_USAGE, "no trial is loaded");
    return NULL;
}

static bool clear_scratch(WorkerState *state, const ServedTrial *trial, Error *error)
{
    for (int id = BUFFER_SCRATCH; id < BUFFER_COUNT; id++)
        if (trial->buffers[id] && !buffer_fill(state, trial->buffers[id], 0, error))
            return false;
    return true;
}

static bool poison_output(WorkerState *state, const ServedTrial *trial, Error *error)
{
    if (trial->layer.in_place)
        return write_buffer(state, trial, BUFFER_OUTPUT, error);
    return !trial->reference || buffer_fill(state, trial->buffers[BUFFER_OUTPUT],
                                            reference_poison(trial->layer.output.type), error);
}

static bool run_watched(WorkerState *state, const BuiltPlan *steps, double seconds, cJSON *answer,
                        Error *error)
{
    vector_each (step, steps)
        if (seconds > 0 && !launch_run_watched(&state->runtime, step, &seconds, error))
            return false;
    cJSON_AddBoolToObject(answer, "late", seconds <= 0);
    return true;
}

static bool launch(WorkerState *state, ServedTrial *trial, double watched_seconds, cJSON *answer,
                   Error *error)
{
    bool first = !trial->prepared;
    trial->prepared = true;
    if (trial->memory
            ? !bound_memory_reset(state, trial->memory, first, error)
            : !poison_output(state, trial, error) || (first && !clear_scratch(state, trial, error)))
        return false;
    if (first && watched_seconds > 0)
        return run_watched(state, &trial->steps, watched_seconds, answer, error);
    return built_plan_run(&state->runtime, &trial->steps, first, error);
}

bool served_trial_launch(WorkerState *state, const Message *request, Message *answer, Error *error)
{
    ServedTrial *trial = require_loaded(state, error);
    if (!trial)
        return false;
    if (launch(state, trial, json_number(request->body, "watched_seconds"), answer->body, error))
        return true;
    // An earlier stage may have run, and no check will follow: the next trial would get the blame
    // for what it overwrote.
    if (trial->steps.count > 1) {
        served_trial_free(state);
        buffers_free(state);
    }
    return false;
}

static bool check_buffer(WorkerState *state, const Buffer *buffer, BufferId id, Error *error)
{
    char what[32];
    if (id < BUFFER_WEIGHTS)
        snprintf(what, sizeof what, id ? "input %d" : "the input", (int)id + 1);
    else if (id >= BUFFER_SCRATCH)
        snprintf(what, sizeof what, "scratch buffer %d", (int)(id - BUFFER_SCRATCH) + 1);
    else
        snprintf(what, sizeof what, "the %s",
                 (const char *[]){"weights", "bias", "scales", "output"}[id - BUFFER_WEIGHTS]);
    return buffer_check_guards(state, buffer, what, error) &&
           (id >= BUFFER_OUTPUT || buffer_check_unchanged(state, buffer, what, error));
}

static bool check_output(WorkerState *state, const ServedTrial *trial, cJSON *answer, Error *error)
{
    const void *output = buffer_read(state, trial->buffers[BUFFER_OUTPUT], error);
    if (!output)
        return false;
    OutputErrors comparison;
    bool right =
        compare_output(data_of(trial), &trial->layer, output, trial->plan.tolerance, &comparison);
    cJSON_AddNumberToObject(answer, "worst_error", comparison.worst);
    return right || error_set(error, ERROR_INPUT, "%s", comparison.message);
}

bool served_trial_check(WorkerState *state, const Message *request, Message *answer, Error *error)
{
    const ServedTrial *trial = require_loaded(state, error);
    if (!trial)
        return false;
    bool ok = !trial->memory || bound_memory_check(state, trial->memory, answer->body, error);
    for (int id = 0; ok && id < BUFFER_COUNT; id++)
        ok = !trial->buffers[id] || check_buffer(state, trial->buffers[id], id, error);
    ok = ok && (!trial->reference || check_output(state, trial, answer->body, error));
    // Failing to read a buffer back is the device's fault, and says nothing of the result.
    bool wrong = !ok && error->code == ERROR_INPUT;
    cJSON_AddBoolToObject(answer->body, "wrong", wrong);
    if (wrong && json_bool(request->body, "repeated"))
        error_prefix(error, "right at first, but not when launched again");
    return ok;
}

bool served_trial_time(WorkerState *state, const Message *request, Message *answer, Error *error)
{
    const ServedTrial *trial = require_loaded(state, error);
    if (!trial)
        return false;
    Effort effort = wire_to_effort(json_get(request->body, "effort"));
    Timing timing;
    const BoundMemory *restored =
        bound_memory_needs_restoring(trial->memory) ? trial->memory : NULL;
    if (!timing_measure(state, &trial->steps, restored, &effort,
                        json_number(request->body, "most_seconds"), &timing, error))
        return false;
    wire_add_timing(&timing, answer->body);
    return timing.gave_up || served_trial_launch(state, request, answer, error);
}
