// What passes between the program and its workers, and the baselines that `bench` reads.
#include "targets.h"

#include "layer/spec.h"
#include "measure/baseline.h"
#include "measure/shared_reference.h"
#include "reference/reference.h"
#include "worker/protocol_plan.h"
#include "worker/serve/requests.h"

#include <CL/cl_icd.h>
#include <assert.h>
#include <math.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

enum { MOST_REQUESTS = 24, MOST_ELEMENTS = 2048, MOST_FLOPS = 100000 };

extern cl_icd_dispatch mock_dispatch;

static void read_plan(const cJSON *object)
{
    Plan plan, again;
    Error error;
    if (wire_to_plan(object, &plan, &error)) {
        cJSON *sent = wire_from_plan(&plan);
        bool read_back = wire_to_plan(sent, &again, &error);
        cJSON *resent = wire_from_plan(&again);
        assert(read_back && cJSON_Compare(sent, resent, true));
        cJSON_Delete(sent);
        cJSON_Delete(resent);
        plan_free(&again);
    }
    plan_free(&plan);
}

static bool read_timing(const cJSON *answer)
{
    Timing timing;
    Error error;
    if (!wire_to_timing(answer, &timing, &error))
        return false;
    assert(timing.sample_count >= 1 && timing.sample_count <= MAX_SAMPLES);
    assert(timing.median_us > 0 && isfinite(timing.median_us + timing.spread_us));
    return true;
}

// Returns how many there are.
static size_t read_devices(const cJSON *answer)
{
    DeviceList devices = {0}, again = {0};
    DriverProblems problems = {0}, problems_again = {0};
    wire_to_devices(answer, &devices, &problems);
    cJSON *resent = cJSON_CreateObject();
    wire_add_devices(&devices, &problems, resent);
    wire_to_devices(resent, &again, &problems_again);
    size_t count = devices.count;
    assert(again.count == count && problems_again.count == problems.count);
    cJSON_Delete(resent);
    device_list_free(&devices);
    device_list_free(&again);
    driver_problems_free(&problems);
    driver_problems_free(&problems_again);
    return count;
}

static bool is_small(const Layer *layer)
{
    int64_t elements = tensor_strides(&layer->output).elements;
    for (int i = 0; i < layer->input_count; i++)
        elements += tensor_strides(&layer->inputs[i]).elements;
    return elements <= MOST_ELEMENTS && layer_flops(layer) <= MOST_FLOPS &&
           reference_bytes(layer) <= MOST_ELEMENTS * sizeof(float);
}

// A request gets the reference of the layer that it names, and its `bytes` as bytes.
static void attach(Message *request)
{
    text_append(&request->bytes, json_string(request->body, "bytes"));
    Layer layer;
    Error error;
    if (!spec_parse(json_string(request->body, "layer"), &layer, &error) || !is_small(&layer))
        return;
    SharedReference *problem =
        shared_reference_new(&layer, REFERENCE_DEFAULT_SEED, &(Wait){0}, &error);
    request->descriptor = problem ? dup(problem->descriptor) : -1;
    shared_reference_free(problem);
}

// Whatever it is asked, a worker refuses, or gives an answer that its parent accepts.
static void serve(WorkerState *state, Message *request)
{
    attach(request);
    Message answer = dispatch_answer(state, request);
    const char *handler = json_string(request->body, "handler");
    Samples samples = {0};
    Error error;
    if (!wire_succeeded(answer.body, &error))
        assert(*error.message);
    else if (strcmp(handler, "list") == 0)
        assert(read_devices(answer.body) == 1);
    else if (strcmp(handler, "time") == 0 || strcmp(handler, "graph time") == 0)
        assert(read_timing(answer.body));
    else if (strcmp(handler, "graph infer") == 0)
        assert(wire_to_samples(answer.body, WIRE_MOST_INFERENCES, &samples, &error));
    vector_free(&samples);
    message_free(&answer);
}

static void take(WorkerState *state, Message *message)
{
    read_plan(json_get(message->body, "plan"));
    read_timing(message->body);
    read_devices(message->body);
    serve(state, message);
    message_free(message);
}

// The input is read as a stream of messages, and again as a body on each line. Each is taken both
// for an answer and for a request to a worker on the mock driver.
void fuzz_message(const Text *input)
{
#define USE_MOCK(name) cl.name = mock_dispatch.cl##name;
    OPENCL_FUNCTIONS(USE_MOCK)
    WorkerState state = {0};
    int ends[2], requests = 0;
    int status = socketpair(AF_UNIX, SOCK_STREAM, 0, ends);
    assert(status == 0);
    send(ends[1], text_view(input), input->length, MSG_DONTWAIT);
    close(ends[1]);
    for (Message message; requests++ < MOST_REQUESTS && message_receive(ends[0], &message);)
        take(&state, &message);
    close(ends[0]);

    Strings lines = strings_split(text_view(input), "\n");
    vector_each (line, &lines)
        if (requests++ < MOST_REQUESTS)
            take(&state, &(Message){cJSON_Parse(*line), .descriptor = -1});
    strings_free(&lines);
    dispatch_end(&state);
}

// A layer that is as fast as its row never regresses, and one that is far slower always does.
static void check_row(const Baseline *baseline, const cJSON *row)
{
    const char *spec = json_string(row, json_get(row, "spec") ? "spec" : "layer");
    BaselineTime found = baseline_find(baseline, json_string(row, "name"), spec, 0.05);
    assert(found.time_us >= 0 && found.spread_us >= 0 && isfinite(found.time_us));
    for (int factor = 1; found.time_us > 0 && factor <= 4; factor *= 4) {
        double time_us = factor * found.time_us;
        Timing timing = {time_us, .samples_us = {time_us}, .sample_count = 1};
        assert(baseline_regressed(&found, &timing) == (factor > 1));
    }
}

void fuzz_baseline(const Text *input)
{
    Error error;
    Baseline *baseline = baseline_parse(text_view(input), "baseline.json", &error);
    if (!baseline) {
        assert(text_starts_with(error.message, "baseline.json"));
        return;
    }
    cJSON *first = cJSON_Parse(text_view(input)), *row;
    cJSON_ArrayForEach (row, json_get(first, "layers"))
        check_row(baseline, row);
    cJSON_Delete(first);
    baseline_free(baseline);
}
