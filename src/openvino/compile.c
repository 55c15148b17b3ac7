#include "openvino/compile.h"

#include "base/file.h"
#include "base/installed.h"
#include "base/map.h"
#include "openvino/plugin_folder.h"
#include "openvino/protocol.h"
#include "worker/executable.h"
#include "worker/process.h"

#include <inttypes.h>
#include <string.h>
#include <unistd.h>

// A real driver builds every kernel of the model.
enum { SIMULATED_SECONDS = 120, REAL_SECONDS = 1200 };

static bool is_simulated(const OvRequest *request)
{
    return request->device->index < 0;
}

static Message write_request(const OvRequest *request, const OvPluginFolder *folder)
{
    Message message = message_new();
    cJSON *body = message.body, *shapes = cJSON_AddArrayToObject(body, "shapes");
    json_add_string(body, "library", request->installation->library);
    json_add_string(body, "plugins", folder->plugins_xml);
    json_add_string(body, "model", request->model);
    json_add_string(body, "precision", request->precision);
    json_add_integer(body, "batch", request->batch);
    json_add_integer(body, "seed", request->seed);
    for (size_t i = 0; i < request->shape_count; i++) {
        cJSON *shape = json_append_object(shapes);
        json_add_string(shape, "name", request->shapes[i].name);
        json_add_integers(shape, "sizes", request->shapes[i].size, (size_t)request->shapes[i].rank);
    }
    if (is_simulated(request)) {
        json_add_owned(body, "profile", json_finish(device_to_json(request->device)));
        return message;
    }
    json_add_integer(body, "platform_index", request->device->platform_index);
    json_add_integer(body, "device_index", request->device->device_index);
    json_add_integer(body, "inferences", request->inferences);
    cJSON_AddBoolToObject(body, "outputs", request->wants_outputs);
    return message;
}

// The plugin doesn't check the form of an entry that it finds.
static void blame_malformed_entry(const Cache *cache, Error *error)
{
    for (size_t i = 0; cache && i < cache_count(cache); i++) {
        const CacheEntry *entry = cache_entry(cache, i);
        if (entry->kernel)
            continue;
        Error failure = *error;
        SCOPED char *value = cache_value(cache, entry);
        error_set(error, failure.code,
                  "%.1200s. An entry that isn't [\"kernel\", index] can cause that, and the cache "
                  "has %.60s at %.300s in section %.20s",
                  failure.message, value, entry->key, entry->section->units);
        return;
    }
}

static void explain_death(const OvRequest *request, Text *output, Error *error)
{
    error_prefix(error, "OpenVINO %s, on %s", request->installation->version, request->model);
    const char *printed = output->length ? text_trim(output->data) : "";
    const char *last_line = strrchr(printed, '\n');
    Error death = *error;
    if (*printed)
        error_set(error, death.code, "%.1200s, after printing: %.400s", death.message,
                  last_line ? last_line + 1 : printed);
}

static Process *start_worker(const OvRequest *request, Error *error)
{
    char *driver = is_simulated(request) ? worker_file_beside(NULL_DRIVER_NAME, error) : NULL;
    if (is_simulated(request) && !driver)
        return NULL;
    Process *process =
        process_start_program(OPENVINO_WORKER_NAME, driver ? driver : request->device->icd, error);
    free(driver);
    return process;
}

static bool ask_worker(const OvRequest *request, const OvPluginFolder *folder, const Wait *wait,
                       Message *answer, Error *error)
{
    Process *process = start_worker(request, error);
    if (!process)
        return false;
    double usual = is_simulated(request) ? SIMULATED_SECONDS : REAL_SECONDS;
    Message message = write_request(request, folder);
    SCOPED Text output = {0};
    CallStatus status =
        process_call(process, &message, request->seconds > 0 ? request->seconds : usual, wait,
                     answer, &output, error);
    process_free(process);
    bool refused = status == CALL_ANSWERED && json_get(answer->body, "error");
    if (refused)
        error_set(error,
                  json_integer(answer->body, "code") == ERROR_DEVICE ? ERROR_DEVICE : ERROR_INPUT,
                  "%s: %s", request->model, json_string(answer->body, "error"));
    if (status != CALL_ANSWERED && status != CALL_FAILED)
        explain_death(request, &output, error);
    if (status == CALL_CRASHED || (refused && strstr(error->message, "can't compile")))
        blame_malformed_entry(request->cache, error);
    message_free(&message);
    return status == CALL_ANSWERED && !refused;
}

static bool ask_in_new_folder(const OvRequest *request, const Wait *wait, Message *answer,
                              Error *error)
{
    SCOPED char *path = file_make_temporary_folder("openvino", error);
    if (!path)
        return false;
    OvPluginFolder folder = openvino_name_folder(request->installation, NULL, path);
    const char *cache = request->cache ? folder.cache : request->installation->cache;
    bool ok = (!request->cache || cache_write(request->cache, cache, error)) &&
              openvino_write_folder(request->installation, cache, &folder, error) &&
              ask_worker(request, &folder, wait, answer, error);
    static const char *const files[] = {GPU_PLUGIN_NAME, "cache.json", "plugins.xml"};
    for (size_t i = 0; i < COUNT_OF(files); i++) {
        SCOPED char *file = xasprintf("%s/%s", path, files[i]);
        unlink(file);
    }
    rmdir(path);
    openvino_folder_free(&folder);
    return ok;
}

static void read_layers(const cJSON *rows, const Cache *cache, int64_t units, OvCompiled *compiled)
{
    Map names = {0};
    const cJSON *row;
    cJSON_ArrayForEach (row, rows) {
        OvLayer layer =
            openvino_layer_from_row(row, compiled->layers.items, compiled->layers.count);
        int length = (int)strlen(layer.name);
        for (size_t repeat = 2; map_get(&names, layer.name, NULL); repeat++) {
            SCOPED char *taken = layer.name;
            layer.name = xasprintf("%.*s#%zu", length, taken, repeat);
        }
        map_set(&names, layer.name, 0);
        openvino_layer_set_entry(&layer, cache, units);
        vector_push(&compiled->layers, layer);
    }
    map_free(&names);
}

static void read_outputs(const Message *answer, OvCompiled *compiled)
{
    size_t taken = 0, total = answer->bytes.length / sizeof(float);
    const cJSON *row;
    cJSON_ArrayForEach (row, json_get(answer->body, "outputs")) {
        size_t count = (size_t)json_integer(row, "count");
        if (count > total - taken)
            return;
        float *values = xcalloc(count + 1, sizeof *values);
        memcpy(values, text_view(&answer->bytes) + taken * sizeof *values, count * sizeof *values);
        vector_push(&compiled->outputs,
                    (OvOutput){xstrdup(json_string(row, "name")), values, count});
        taken += count;
    }
}

static bool check_request(const OvRequest *request, Error *error)
{
    if (request->device->type != DEVICE_GPU)
        return error_set(
            error, ERROR_DEVICE,
            "OpenVINO's GPU plugin needs a GPU, and '%s' is none. To simulate one, use "
            "--device profile:gen9, profile:xe-lp or profile:arc",
            request->device->name);
    return access(request->model, R_OK) == 0 || error_errno(error, "can't read %s", request->model);
}

OvCompiled *openvino_compile(const OvRequest *request, const Wait *wait, Error *error)
{
    if (!check_request(request, error))
        return NULL;
    SCOPED_CACHE Cache *cache = request->cache
                                    ? cache_retain(request->cache)
                                    : cache_read(request->installation->cache, true, error);
    Message answer = {.descriptor = -1};
    OvCompiled *compiled = NULL;
    if (cache && ask_in_new_folder(request, wait, &answer, error)) {
        const char *stand_ins = json_string(answer.body, "stand_ins");
        compiled = xmalloc(sizeof *compiled);
        *compiled = (OvCompiled){.simulated = is_simulated(request),
                                 .inference_us = json_number(answer.body, "inference_us"),
                                 .stand_ins = *stand_ins ? xstrdup(stand_ins) : NULL};
        read_layers(json_get(answer.body, "layers"), cache, request->device->compute_units,
                    compiled);
        read_outputs(&answer, compiled);
    }
    message_free(&answer);
    return compiled;
}

void openvino_compiled_free(OvCompiled *compiled)
{
    if (!compiled)
        return;
    vector_each (layer, &compiled->layers)
        openvino_layer_free(layer);
    vector_each (output, &compiled->outputs) {
        free(output->name);
        free(output->values);
    }
    vector_free(&compiled->layers);
    vector_free(&compiled->outputs);
    free(compiled->stand_ins);
    free(compiled);
}

const OvLayer *openvino_layer_named(const OvCompiled *compiled, const char *name)
{
    vector_each (layer, &compiled->layers)
        if (strcmp(layer->name, name) == 0)
            return layer;
    return NULL;
}

Cache *openvino_cache_of(const OvChoice *choices, size_t count, int64_t units)
{
    SCOPED char *name = xasprintf("%" PRId64, units);
    cJSON *root = cJSON_CreateObject();
    cJSON *section = cJSON_AddObjectToObject(cJSON_AddObjectToObject(root, "version_2"), name);
    for (const OvChoice *choice = choices; choice && choice < choices + count; choice++) {
        cJSON *kind = json_get(section, choice->kind);
        kind = kind ? kind : cJSON_AddObjectToObject(section, choice->kind);
        cJSON *value = cJSON_AddArrayToObject(kind, choice->key);
        cJSON_AddItemToArray(value, cJSON_CreateString(choice->kernel));
        cJSON_AddItemToArray(value, cJSON_CreateNumber((double)choice->index));
    }
    SCOPED char *json = json_finish(root);
    Text text = {0};
    text_append(&text, json);
    return cache_from_edited_text(&text);
}
