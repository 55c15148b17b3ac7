#include "worker/serve/served_graph.h"

#include "base/clock.h"
#include "base/file.h"
#include "base/number.h"
#include "worker/protocol.h"
#include "worker/serve/timing.h"

#define LAYER_EFFORT ((Effort){.samples = 5})
#define MOST_LAYER_SECONDS 0.02

typedef struct {
    Plan plan;
    Steps steps;
} ServedLayer;

typedef struct ServedGraph {
    VECTOR(cl_mem) buffers;
    size_t bytes; // of the buffers
    VECTOR(ServedLayer) layers;
    cl_command_queue plain_queue; // without profiling, which makes every launch dearer
} ServedGraph;

static ServedGraph *graph_of(Session *session)
{
    if (!session->graph)
        session->graph = xcalloc(1, sizeof *session->graph);
    return session->graph;
}

void served_graph_free(Session *session)
{
    ServedGraph *graph = graph_of(session);
    vector_each (layer, &graph->layers) {
        steps_free(&layer->steps);
        plan_free(&layer->plan);
    }
    vector_each (buffer, &graph->buffers)
        cl.ReleaseMemObject(*buffer);
    if (graph->plain_queue)
        cl.ReleaseCommandQueue(graph->plain_queue);
    vector_free(&graph->layers);
    vector_free(&graph->buffers);
    free(graph);
    session->graph = NULL;
}

// NULL for a position that has none, which OpenCL refuses where a buffer is needed.
static cl_mem buffer_at(Session *session, int64_t position)
{
    const ServedGraph *graph = graph_of(session);
    bool exists = position >= 0 && position < (int64_t)graph->buffers.count;
    return exists ? graph->buffers.items[position] : NULL;
}

bool served_graph_add_buffer(Session *session, const Message *request, Message *answer,
                             Error *error)
{
    (void)answer;
    size_t bytes = (size_t)round_up(json_integer(request->body, "bytes"), sizeof(cl_int));
    // A CPU's driver refuses nothing, and Linux would kill whichever process is largest.
    size_t total = graph_of(session)->bytes += bytes;
    if (session->device->type == DEVICE_CPU && total > host_memory_bytes())
        return error_set(
            error, ERROR_DEVICE,
            "the model's buffers take more than the %zu MiB of memory that are allowed",
            host_memory_bytes() / MEBIBYTE);
    cl_int status;
    cl_mem buffer = cl.CreateBuffer(session->context, CL_MEM_READ_WRITE, bytes, NULL, &status);
    if (status == CL_SUCCESS) {
        ServedGraph *graph = graph_of(session);
        vector_push(&graph->buffers, buffer);
        status = session_fill(session, buffer, 0, bytes, 0);
    }
    return opencl_check(status, error, "can't allocate %zu bytes", bytes) &&
           session_finish(session, NULL, error);
}

bool served_graph_write(Session *session, const Message *request, Message *answer, Error *error)
{
    (void)answer;
    cl_int status = cl.EnqueueWriteBuffer(
        session->queue, buffer_at(session, json_integer(request->body, "buffer")), CL_TRUE,
        (size_t)json_integer(request->body, "offset"), request->bytes.length, request->bytes.data,
        0, NULL, NULL);
    return opencl_check(status, error, "can't write to the device");
}

bool served_graph_read(Session *session, const Message *request, Message *answer, Error *error)
{
    size_t bytes = (size_t)json_integer(request->body, "bytes");
    if (bytes > WIRE_PIECE_BYTES)
        return error_set(error, ERROR_USAGE, "%zu bytes are more than one piece", bytes);
    char *content = xmalloc(bytes);
    cl_int status = cl.EnqueueReadBuffer(
        session->queue, buffer_at(session, json_integer(request->body, "buffer")), CL_TRUE,
        (size_t)json_integer(request->body, "offset"), bytes, content, 0, NULL, NULL);
    if (status == CL_SUCCESS)
        text_append_bytes(&answer->bytes, content, bytes);
    free(content);
    return opencl_check(status, error, "can't read a buffer back");
}

static bool bind_buffers(Session *session, const Steps *steps, const cJSON *positions, Error *error)
{
    cl_mem buffers[BUFFER_COUNT];
    for (int id = 0; id < BUFFER_COUNT; id++) {
        const cJSON *position = cJSON_GetArrayItem(positions, id);
        buffers[id] = buffer_at(session, position ? position->valueint : -1);
    }
    vector_each (step, steps)
        if (!step_bind(step, buffers, error))
            return false;
    return true;
}

bool served_graph_add_layer(Session *session, const Message *request, Message *answer, Error *error)
{
    (void)answer;
    ServedGraph *graph = graph_of(session);
    vector_push(&graph->layers, (ServedLayer){0});
    ServedLayer *layer = vector_last(&graph->layers);
    return wire_to_plan(json_get(request->body, "plan"), &layer->plan, error) &&
           steps_create(session, &layer->plan, &layer->steps, NULL, error) &&
           bind_buffers(session, &layer->steps, json_get(request->body, "buffers"), error) &&
           steps_run(session, &layer->steps, true, error);
}

// An event tells whether the inference ended normally, but costs time, so few get one.
static bool infer(Session *session, bool with_event, cJSON *samples, Error *error)
{
    const ServedGraph *graph = session->graph;
    cl_event last = NULL;
    bool ok = true;
    double start = clock_now();
    vector_each (layer, &graph->layers) {
        bool wanted = with_event && layer == vector_last(&graph->layers);
        ok = ok && steps_enqueue(session, &layer->steps, NULL, wanted ? &last : NULL, error);
    }
    ok = ok && session_finish(session, last, error);
    cJSON_AddItemToArray(samples, cJSON_CreateNumber((clock_now() - start) * 1e6));
    if (last)
        cl.ReleaseEvent(last);
    return ok;
}

bool served_graph_infer(Session *session, const Message *request, Message *answer, Error *error)
{
    ServedGraph *graph = graph_of(session);
    cl_int status = CL_SUCCESS;
    if (!graph->plain_queue)
        graph->plain_queue = cl.CreateCommandQueue(session->context, session->id, 0, &status);
    if (!opencl_check(status, error, "can't create a queue"))
        return false;
    cl_command_queue profiled_queue = session->queue;
    session->queue = graph->plain_queue;
    cJSON *samples = cJSON_AddArrayToObject(answer->body, "samples_us");
    int64_t most = min_i64(json_integer(request->body, "most"), WIRE_MOST_INFERENCES);
    double end = clock_now() + WIRE_INFERENCE_SECONDS;
    bool ok = infer(session, true, samples, error);
    for (int64_t i = 1; ok && i < most && clock_now() < end; i++)
        ok = infer(session, false, samples, error);
    session->queue = profiled_queue;
    return ok;
}

bool served_graph_time_layer(Session *session, const Message *request, Message *answer,
                             Error *error)
{
    const ServedGraph *graph = graph_of(session);
    size_t position = (size_t)json_integer(request->body, "layer");
    if (position >= graph->layers.count)
        return error_set(error, ERROR_USAGE, "the graph has no such layer");
    Timing timing;
    if (!timing_measure(session, &graph->layers.items[position].steps, &LAYER_EFFORT,
                        MOST_LAYER_SECONDS, &timing, error))
        return false;
    wire_add_timing(&timing, answer->body);
    return true;
}
