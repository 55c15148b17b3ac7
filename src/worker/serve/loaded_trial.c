#include "worker/serve/loaded_trial.h"

#include "layer/spec.h"
#include "reference/compare.h"
#include "worker/protocol.h"
#include "worker/serve/buffer.h"
#include "worker/serve/timing.h"

#include <inttypes.h>
#include <stdio.h>
#include <sys/mman.h>

typedef struct LoadedTrial {
    Plan plan;
    BuiltPlan steps;
    bool loaded, prepared;
    Layer layer;
    int64_t problem_id;
    Reference *reference; // mapped; NULL for a probe
    size_t reference_bytes;
    int data_set; // they are loaded from the last to the first, which is the one that is timed
    Buffer *buffers[BUFFER_COUNT];
} LoadedTrial;

void loaded_trial_free(Session *session)
{
    LoadedTrial *trial = session->trial;
    if (!trial)
        return;
    built_plan_free(&trial->steps);
    plan_free(&trial->plan);
    if (trial->reference)
        munmap(trial->reference, trial->reference_bytes);
    free(trial);
    session->trial = NULL;
}

static void describe_resources(const Session *session, const BuiltLaunch *step, cJSON *use)
{
    json_add_string(use, "entry", step->launch->entry);
    json_add_integer(use, "local_memory_bytes",
                     launch_query_bytes(&session->runtime, step, CL_KERNEL_LOCAL_MEM_SIZE));
    json_add_integer(use, "private_memory_bytes",
                     launch_query_bytes(&session->runtime, step, CL_KERNEL_PRIVATE_MEM_SIZE));
    json_add_integer(use, "max_work_group_size",
                     launch_query_size(&session->runtime, step, CL_KERNEL_WORK_GROUP_SIZE));
    json_add_integer(
        use, "work_group_multiple",
        launch_query_size(&session->runtime, step, CL_KERNEL_PREFERRED_WORK_GROUP_SIZE_MULTIPLE));
}

bool loaded_trial_build(Session *session, const Message *request, Message *answer, Error *error)
{
    loaded_trial_free(session);
    LoadedTrial *trial = session->trial = xcalloc(1, sizeof *trial);
    Text log = {0};
    bool ok = wire_to_plan(json_get(request->body, "plan"), &trial->plan, error) &&
              built_plan_create(&session->runtime, &trial->plan, &trial->steps, &log, error);
    json_add_string(answer->body, "log", text_view(&log));
    text_free(&log);
    cJSON *resources = cJSON_AddArrayToObject(answer->body, "resources");
    vector_each (step, &trial->steps)
        describe_resources(session, step, json_append_object(resources));
    if (!ok)
        loaded_trial_free(session);
    return ok;
}

static bool map_problem(LoadedTrial *trial, const Message *request, Error *error)
{
    if (!spec_parse(json_string(request->body, "layer"), &trial->layer, error))
        return false;
    if (!layer_is_concrete(&trial->layer))
        return error_set(error, ERROR_USAGE, "a trial's layer must be concrete");
    trial->problem_id = json_integer(request->body, "problem");
    trial->reference_bytes = reference_bytes(&trial->layer);
    void *block = mmap(NULL, trial->reference_bytes, PROT_READ, MAP_SHARED, request->descriptor, 0);
    if (block == MAP_FAILED)
        return error_errno(error, "can't map the reference");
    trial->reference = block;
    trial->data_set = reference_data_sets(block) - 1;
    return true;
}

static const Reference *data_of(const LoadedTrial *trial)
{
    return reference_data_set(trial->reference, trial->data_set);
}

static bool write_buffer(Session *session, const LoadedTrial *trial, BufferId id, Error *error)
{
    void *content = buffer_staging(session, trial->buffers[id]);
    reference_fill_buffer(data_of(trial), &trial->layer, id, trial->plan.weights_layout, content);
    return buffer_write(session, trial->buffers[id], content, error);
}

// Names all that the content depends on, so that the trials that can share the buffer do.
static char *name_operand(const LoadedTrial *trial, BufferId id)
{
    Text name = {0};
    text_printf(&name, "problem %" PRId64 " at %td", trial->problem_id,
                reference_values(data_of(trial), id) - reference_values(trial->reference, 0));
    if (id < BUFFER_WEIGHTS) {
        text_printf(&name, " layout %d ", (int)trial->layer.inputs[id].layout);
        tensor_append_padding(&trial->layer.inputs[id], &name);
    } else if (id == BUFFER_WEIGHTS) {
        text_printf(&name, " layout %d", (int)trial->plan.weights_layout);
    }
    return text_take(&name);
}

static bool load_operand(Session *session, LoadedTrial *trial, BufferId id, Error *error)
{
    size_t bytes = reference_buffer_bytes(&trial->layer, id, trial->plan.weights_layout);
    if (!bytes || (trial->layer.in_place && id == BUFFER_INPUT + 1))
        return true;
    if (id == BUFFER_OUTPUT)
        return (trial->buffers[id] = buffer_get(session, "output", bytes, GUARD_OUTPUT, error));
    char *name = name_operand(trial, id);
    const Buffer *buffer = trial->buffers[id] =
        buffer_get(session, name, bytes, GUARD_INPUT, error);
    free(name);
    return buffer && (buffer->written || write_buffer(session, trial, id, error));
}

static bool load_scratch(Session *session, LoadedTrial *trial, size_t position, Error *error)
{
    size_t bytes = (size_t)trial->plan.scratch_bytes.items[position];
    char name[32];
    snprintf(name, sizeof name, "scratch %zu", position);
    return !bytes || (trial->buffers[BUFFER_SCRATCH + position] =
                          buffer_get(session, name, bytes, GUARD_SCRATCH, error));
}

static bool bind_buffers(const LoadedTrial *trial, Error *error)
{
    cl_mem memories[BUFFER_COUNT];
    for (int id = 0; id < BUFFER_COUNT; id++)
        memories[id] = trial->buffers[id] ? trial->buffers[id]->memory : NULL;
    if (trial->layer.in_place)
        memories[BUFFER_INPUT + 1] = memories[BUFFER_OUTPUT];
    return built_plan_bind(&trial->steps, memories, error);
}

// PoCL would abort. NVIDIA allows more than it reports, and refuses a launch that has too much.
static bool check_local_memory(const Session *session, const BuiltLaunch *step, Error *error)
{
    int64_t used = launch_query_bytes(&session->runtime, step, CL_KERNEL_LOCAL_MEM_SIZE);
    return used <= session->device->local_memory_bytes ||
           device_has(session->device, CAPABILITY_INLINE_PTX) ||
           error_set(error, ERROR_DEVICE,
                     "'%s' uses %" PRId64 " bytes of local memory, and the device has %" PRId64,
                     step->launch->entry, used, session->device->local_memory_bytes);
}

bool loaded_trial_load(Session *session, const Message *request, Message *answer, Error *error)
{
    LoadedTrial *trial = session->trial;
    bool next = trial && trial->loaded && trial->data_set > 0;
    if (!next && (!trial || trial->loaded || trial->reference))
        return error_set(error, ERROR_USAGE, "no trial has just been built");
    buffers_start_round(session);
    trial->data_set -= next;
    trial->prepared = false;
    bool ok = next || !json_get(request->body, "problem") || map_problem(trial, request, error);
    cJSON_AddBoolToObject(answer->body, "more_data", trial->data_set > 0);
    vector_each (step, &trial->steps)
        ok = ok && check_local_memory(session, step, error);
    for (int id = 0; ok && trial->reference && id < BUFFER_SCRATCH; id++)
        ok = load_operand(session, trial, id, error);
    for (size_t i = 0; ok && i < trial->plan.scratch_bytes.count; i++)
        ok = load_scratch(session, trial, i, error);
    trial->loaded = ok && bind_buffers(trial, error) &&
                    (!json_bool(request->body, "timed") || timing_get_ready(session, error));
    return trial->loaded;
}

static LoadedTrial *require_loaded(const Session *session, Error *error)
{
    if (session->trial && session->trial->loaded)
        return session->trial;
    error_set(error, ERROR_USAGE, "no trial is loaded");
    return NULL;
}

static bool clear_scratch(Session *session, const LoadedTrial *trial, Error *error)
{
    for (int id = BUFFER_SCRATCH; id < BUFFER_COUNT; id++)
        if (trial->buffers[id] && !buffer_fill(session, trial->buffers[id], 0, error))
            return false;
    return true;
}

static bool poison_output(Session *session, const LoadedTrial *trial, Error *error)
{
    if (trial->layer.in_place)
        return write_buffer(session, trial, BUFFER_OUTPUT, error);
    return !trial->reference || buffer_fill(session, trial->buffers[BUFFER_OUTPUT],
                                            reference_poison(trial->layer.output.type), error);
}

static bool run_watched(Session *session, const BuiltPlan *steps, double seconds, cJSON *answer,
                        Error *error)
{
    vector_each (step, steps)
        if (seconds > 0 && !launch_run_watched(&session->runtime, step, &seconds, error))
            return false;
    cJSON_AddBoolToObject(answer, "late", seconds <= 0);
    return true;
}

static bool launch(Session *session, LoadedTrial *trial, double watched_seconds, cJSON *answer,
                   Error *error)
{
    bool first = !trial->prepared;
    trial->prepared = true;
    if (!poison_output(session, trial, error) || (first && !clear_scratch(session, trial, error)))
        return false;
    if (first && watched_seconds > 0)
        return run_watched(session, &trial->steps, watched_seconds, answer, error);
    return built_plan_run(&session->runtime, &trial->steps, first, error);
}

bool loaded_trial_launch(Session *session, const Message *request, Message *answer, Error *error)
{
    LoadedTrial *trial = require_loaded(session, error);
    if (!trial)
        return false;
    if (launch(session, trial, json_number(request->body, "watched_seconds"), answer->body, error))
        return true;
    // An earlier stage may have run, and no check will follow: the next trial would get the blame
    // for what it overwrote.
    if (trial->steps.count > 1) {
        loaded_trial_free(session);
        buffers_free(session);
    }
    return false;
}

static bool check_buffer(Session *session, const Buffer *buffer, BufferId id, Error *error)
{
    char what[32];
    if (id < BUFFER_WEIGHTS)
        snprintf(what, sizeof what, id ? "input %d" : "the input", (int)id + 1);
    else if (id >= BUFFER_SCRATCH)
        snprintf(what, sizeof what, "scratch buffer %d", (int)(id - BUFFER_SCRATCH) + 1);
    else
        snprintf(what, sizeof what, "the %s",
                 (const char *[]){"weights", "bias", "scales", "output"}[id - BUFFER_WEIGHTS]);
    return buffer_check_guards(session, buffer, what, error) &&
           (id >= BUFFER_OUTPUT || buffer_check_unchanged(session, buffer, what, error));
}

static bool check_output(Session *session, const LoadedTrial *trial, cJSON *answer, Error *error)
{
    const void *output = buffer_read(session, trial->buffers[BUFFER_OUTPUT], error);
    if (!output)
        return false;
    OutputErrors comparison;
    bool right =
        compare_output(data_of(trial), &trial->layer, output, trial->plan.tolerance, &comparison);
    cJSON_AddNumberToObject(answer, "worst_error", comparison.worst);
    return right || error_set(error, ERROR_INPUT, "%s", comparison.message);
}

bool loaded_trial_check(Session *session, const Message *request, Message *answer, Error *error)
{
    const LoadedTrial *trial = require_loaded(session, error);
    if (!trial)
        return false;
    bool ok = true;
    for (int id = 0; ok && id < BUFFER_COUNT; id++)
        ok = !trial->buffers[id] || check_buffer(session, trial->buffers[id], id, error);
    ok = ok && (!trial->reference || check_output(session, trial, answer->body, error));
    // Failing to read a buffer back is the device's fault, and says nothing of the result.
    bool wrong = !ok && error->code == ERROR_INPUT;
    cJSON_AddBoolToObject(answer->body, "wrong", wrong);
    if (wrong && json_bool(request->body, "repeated"))
        error_prefix(error, "right at first, but not when launched again");
    return ok;
}

bool loaded_trial_time(Session *session, const Message *request, Message *answer, Error *error)
{
    const LoadedTrial *trial = require_loaded(session, error);
    if (!trial)
        return false;
    Effort effort = wire_to_effort(json_get(request->body, "effort"));
    Timing timing;
    if (!timing_measure(session, &trial->steps, &effort, json_number(request->body, "most_seconds"),
                        &timing, error))
        return false;
    wire_add_timing(&timing, answer->body);
    return timing.gave_up || loaded_trial_launch(session, request, answer, error);
}
