#include "worker/serve/served_graph.h"

#include "base/clock.h"
#include "base/number.h"
#include "runtime/executor.h"
#include "worker/protocol.h"
#include "worker/serve/timing.h"

#define LAYER_EFFORT ((Effort){.samples = 5})
#define MOST_LAYER_SECONDS 0.02

static Executor *executor_of(Session *session)
{
    if (!session->executor)
        session->executor = executor_new(&session->runtime);
    return session->executor;
}

void served_graph_free(Session *session)
{
    executor_free(session->executor);
    if (session->plain_queue)
        cl.ReleaseCommandQueue(session->plain_queue);
    session->executor = NULL;
    session->plain_queue = NULL;
}

static size_t size_in(const Message *request, const char *name)
{
    return (size_t)json_integer(request->body, name);
}

bool served_graph_add_buffer(Session *session, const Message *request, Message *answer,
                             Error *error)
{
    (void)answer;
    return executor_add_buffer(executor_of(session), size_in(request, "bytes"), error);
}

bool served_graph_write(Session *session, const Message *request, Message *answer, Error *error)
{
    (void)answer;
    return executor_write(executor_of(session), (int)size_in(request, "buffer"),
                          size_in(request, "offset"), request->bytes.length, request->bytes.data,
                          error);
}

bool served_graph_read(Session *session, const Message *request, Message *answer, Error *error)
{
    size_t bytes = size_in(request, "bytes");
    if (bytes > WIRE_PIECE_BYTES)
        return error_set(error, ERROR_USAGE, "%zu bytes are more than one piece", bytes);
    char *content = xmalloc(bytes);
    bool ok = executor_read(executor_of(session), (int)size_in(request, "buffer"),
                            size_in(request, "offset"), bytes, content, error);
    if (ok)
        text_append_bytes(&answer->bytes, content, bytes);
    free(content);
    return ok;
}

bool served_graph_add_layer(Session *session, const Message *request, Message *answer, Error *error)
{
    (void)answer;
    int buffers[BUFFER_COUNT];
    for (int id = 0; id < BUFFER_COUNT; id++) {
        const cJSON *position = cJSON_GetArrayItem(json_get(request->body, "buffers"), id);
        buffers[id] = position ? position->valueint : -1;
    }
    Plan plan = {0};
    bool ok = wire_to_plan(json_get(request->body, "plan"), &plan, error) &&
              executor_add_layer(executor_of(session), &plan, buffers, error);
    plan_free(&plan);
    return ok;
}

// An event tells whether the inference ended normally, but costs time, so few get one.
static bool infer(Session *session, bool with_event, cJSON *samples, Error *error)
{
    Runtime *runtime = &session->runtime;
    cl_event last = NULL;
    double start = clock_now();
    bool ok = executor_enqueue(executor_of(session), &(QueuePlace){runtime->queue}, NULL,
                               with_event ? &last : NULL, error) &&
              runtime_finish(runtime, last, error);
    cJSON_AddItemToArray(samples, cJSON_CreateNumber((clock_now() - start) * 1e6));
    if (last)
        cl.ReleaseEvent(last);
    return ok;
}

bool served_graph_infer(Session *session, const Message *request, Message *answer, Error *error)
{
    Runtime *runtime = &session->runtime;
    cl_int status = CL_SUCCESS;
    if (!session->plain_queue)
        session->plain_queue = cl.CreateCommandQueue(runtime->context, runtime->id, 0, &status);
    if (!opencl_check(status, error, "can't create a queue"))
        return false;
    cl_command_queue profiled_queue = runtime->queue;
    runtime->queue = session->plain_queue;
    cJSON *samples = cJSON_AddArrayToObject(answer->body, "samples_us");
    int64_t most = min_i64(json_integer(request->body, "most"), WIRE_MOST_INFERENCES);
    double end = clock_now() + WIRE_INFERENCE_SECONDS;
    bool ok = infer(session, true, samples, error);
    for (int64_t i = 1; ok && i < most && clock_now() < end; i++)
        ok = infer(session, false, samples, error);
    runtime->queue = profiled_queue;
    return ok;
}

bool served_graph_time_layer(Session *session, const Message *request, Message *answer,
                             Error *error)
{
    const BuiltPlan *layer = executor_layer(executor_of(session), size_in(request, "layer"));
    if (!layer)
        return error_set(error, ERROR_USAGE, "the graph has no such layer");
    Timing timing;
    if (!timing_measure(session, layer, &LAYER_EFFORT, MOST_LAYER_SECONDS, &timing, error))
        return false;
    wire_add_timing(&timing, answer->body);
    return true;
}
