// The OpenVINO worker: it compiles one model, answers and ends, since the plugin reads its cache
// only once in a process. So it frees nothing of OpenVINO's.
#include "base/clock.h"
#include "base/statistics.h"
#include "openvino/kernel_source.h"
#include "openvino/protocol.h"
#include "openvino/worker/c_api.h"
#include "openvino/worker/intercept.h"
#include "openvino/worker/tensors.h"
#include "worker/executable.h"

#include <stdio.h>
#include <string.h>
#include <unistd.h>

typedef struct {
    const CApiCounter *counter; // NULL for a launch that OpenVINO's counters leave out
    size_t first, count;        // its launches
    const char *name;           // of one without a counter, if it is known
    VECTOR(double) times_us;
} ExecutedLayer;

typedef struct {
    void *model, *inference;
    InterceptedLaunches launches; // of the first inference
    VECTOR(ExecutedLayer) layers;
} WorkerRun;

static bool compile(const cJSON *request, WorkerRun *run, Error *error)
{
    setenv(NULL_DRIVER_PROFILE_VARIABLE, json_string(request, "profile"), true);
    const char *precision = json_string(request, "precision");
    void *core, *compiled;
    // The library comes first, so that it finds the C++ runtime that it was installed with.
    return c_api_load(json_string(request, "library"), error) &&
           intercept_start((int)json_integer(request, "platform_index"),
                           (int)json_integer(request, "device_index"), error) &&
           c_api_check(ov.core_create_with_config(json_string(request, "plugins"), &core), error,
                       "OpenVINO can't start") &&
           c_api_check(ov.core_read_model(core, json_string(request, "model"), NULL, &run->model),
                       error, "OpenVINO can't read the model") &&
           tensors_reshape(run->model, request, error) &&
           c_api_check(ov.core_compile_model(core, run->model, "GPU", *precision ? 4 : 2, &compiled,
                                             "PERF_COUNT", "YES", "INFERENCE_PRECISION_HINT",
                                             precision),
                       error, "OpenVINO can't compile the model") &&
           c_api_check(ov.compiled_model_create_infer_request(compiled, &run->inference), error,
                       "OpenVINO can't prepare an inference");
}

static bool infer(const WorkerRun *run, Error *error)
{
    return c_api_check(ov.infer_request_infer(run->inference), error,
                       "OpenVINO can't run the model");
}

static bool is_listed(const WorkerRun *run, const CApiCounters *counters, const char *name)
{
    vector_each (counter, counters)
        if (counter->status == C_API_EXECUTED && strcmp(counter->name, name) == 0)
            return true;
    vector_each (layer, &run->layers)
        if (layer->name && strcmp(layer->name, name) == 0)
            return true;
    return false;
}

// A layer's counter is overwritten by that of an earlier "reorder_input_convolution:NAME".
static const char *lost_name(const WorkerRun *run, const CApiCounters *counters,
                             const char *entry_point)
{
    for (size_t i = run->layers.count; i-- > 0 && !text_starts_with(entry_point, "reorder");) {
        const CApiCounter *counter = run->layers.items[i].counter;
        const char *colon = counter ? strchr(counter->name, ':') : NULL;
        if (colon && text_starts_with(counter->name, "reorder_input_") &&
            !is_listed(run, counters, colon + 1))
            return colon + 1;
    }
    return NULL;
}

static void join_launches(WorkerRun *run, const CApiCounters *counters)
{
    size_t total = run->launches.count;
    SCOPED ExecutedLayer *starting = xcalloc(total + 1, sizeof *starting);
    vector_each (counter, counters) {
        size_t first = 0, count = intercept_decode(counter->device_us, &first);
        if (counter->status == C_API_EXECUTED && count && first + count <= total &&
            !starting[first].counter)
            starting[first] = (ExecutedLayer){counter, first, count};
    }
    for (size_t i = 0; i < total; i += starting[i].counter ? starting[i].count : 1) {
        const char *entry_point = run->launches.items[i].entry_point;
        ExecutedLayer layer =
            starting[i].counter
                ? starting[i]
                : (ExecutedLayer){NULL, i, 1, lost_name(run, counters, entry_point)};
        // With open sizes, weights are reordered in the first inference, and never again.
        if (layer.counter || !text_starts_with(entry_point, "reorder_weights"))
            vector_push(&run->layers, layer);
    }
    // Where oneDNN's launches went unseen, its layers come last.
    vector_each (counter, counters)
        if (counter->status == C_API_EXECUTED &&
            !intercept_decode(counter->device_us, &(size_t){0}) && strchr(counter->kernel, ':'))
            vector_push(&run->layers, (ExecutedLayer){counter});
}

static bool find_layers(WorkerRun *run, Error *error)
{
    InterceptedLaunches while_compiling = intercept_take_launches();
    intercept_free(&while_compiling);
    CApiCounters counters;
    intercept_number_launches(true);
    if (!infer(run, error) ||
        !c_api_check(ov.infer_request_get_profiling_info(run->inference, &counters), error,
                     "OpenVINO gives no counters"))
        return false;
    intercept_number_launches(false);
    run->launches = intercept_take_launches();
    join_launches(run, &counters);
    return true;
}

static bool launches_at(const WorkerRun *run, const ExecutedLayer *layer,
                        const InterceptedLaunches *later, size_t position)
{
    for (size_t i = 0; i < layer->count; i++)
        if (position + i >= later->count ||
            strcmp(later->items[position + i].entry_point,
                   run->launches.items[layer->first + i].entry_point) != 0)
            return false;
    return true;
}

// With open sizes the plugin swaps kernels as it goes. A layer only gets the times of its first.
static void add_times(WorkerRun *run, const InterceptedLaunches *later)
{
    size_t position = 0;
    vector_each (layer, &run->layers) {
        double sum = 0;
        bool known = launches_at(run, layer, later, position);
        for (size_t i = 0; known && i < layer->count; i++) {
            double time_us = intercept_time_us(&later->items[position + i]);
            known = time_us >= 0;
            sum += time_us;
        }
        if (known)
            vector_push(&layer->times_us, sum);
        position += layer->count;
    }
}

static bool time_layers(WorkerRun *run, int64_t inferences, cJSON *answer, Error *error)
{
    VECTOR(double) times_us = {0};
    for (int64_t i = 0; i < inferences; i++) {
        double start = clock_now();
        if (!infer(run, error))
            return false;
        vector_push(&times_us, (clock_now() - start) * 1e6);
        InterceptedLaunches later = intercept_take_launches();
        add_times(run, &later);
        intercept_free(&later);
    }
    json_add_real(answer, "inference_us", statistics_median(times_us.items, times_us.count));
    vector_free(&times_us);
    return true;
}

// Of several launches, the last that has the kernel's name: others prepare or finish its work.
static const InterceptedLaunch *main_launch(const WorkerRun *run, const ExecutedLayer *layer)
{
    static const InterceptedLaunch unseen = {.source = "", .options = ""};
    const InterceptedLaunch *launches = run->launches.items + layer->first;
    for (size_t i = layer->count; layer->counter && i-- > 0;)
        if (strncmp(launches[i].entry_point, layer->counter->kernel, strlen("convolution")) == 0)
            return &launches[i];
    return layer->count ? &launches[layer->count - 1] : &unseen;
}

static void describe_layer(const WorkerRun *run, const ExecutedLayer *layer, cJSON *row)
{
    const InterceptedLaunch *launch = main_launch(run, layer);
    const CApiCounter *counter = layer->counter;
    json_add_string(row, "name", counter ? counter->name : layer->name);
    json_add_string(row, "type", counter ? counter->type : "");
    json_add_string(row, "kernel", counter ? counter->kernel : "");
    json_add_string(row, "options", launch->options);
    SCOPED_STRINGS Strings macros =
        kernel_source_macros(launch->source, layer->count ? launch->entry_point : "");
    json_add_strings(row, "macros", &macros);
    const size_t *global = launch->global, *local = launch->local;
    json_add_owned(row, "global", xasprintf("%zux%zux%zu", global[0], global[1], global[2]));
    json_add_owned(row, "local", xasprintf("%zux%zux%zu", local[0], local[1], local[2]));
    json_add_integer(row, "launches", (int64_t)layer->count);
    const double *times = layer->times_us.items;
    json_add_real(row, "time_us", statistics_median(times, layer->times_us.count));
    json_add_real(row, "spread_us", statistics_spread(times, layer->times_us.count));
}

static bool serve(const cJSON *request, Message *answer, Error *error)
{
    WorkerRun run = {0};
    uint64_t seed = (uint64_t)json_integer(request, "seed");
    if (!compile(request, &run, error) ||
        !tensors_set_inputs(run.model, run.inference, seed, answer->body, error) ||
        !find_layers(&run, error) ||
        (json_bool(request, "outputs") &&
         !tensors_get_outputs(run.model, run.inference, answer, error)) ||
        !time_layers(&run, json_integer(request, "inferences"), answer->body, error))
        return false;
    cJSON *rows = cJSON_AddArrayToObject(answer->body, "layers");
    vector_each (layer, &run.layers)
        describe_layer(&run, layer, json_append_object(rows));
    return true;
}

int main(int count, char **arguments)
{
    Message request, answer = message_new();
    Error error;
    if (count != 2 || strcmp(arguments[1], worker_build_stamp) != 0 ||
        !message_receive(STDIN_FILENO, &request)) {
        fputs("Only the tunescope that was built with it can start this program.\n", stderr);
        _exit(2);
    }
    if (!serve(request.body, &answer, &error)) {
        json_add_string(answer.body, "error", error.message);
        json_add_integer(answer.body, "code", error.code);
    }
    _exit(message_send(STDIN_FILENO, &answer) ? 0 : 1);
}
