#include "context/openvino.h"

#include "base/file.h"
#include "context/cache/caches.h"
#include "model/model.h"

#include <string.h>
#include <sys/stat.h>

enum { TIMED_INFERENCES = 20 };

void context_close_openvino_model(Context *context)
{
    OvSession *session = &context->openvino;
    compilation_release(session->latest);
    free(session->model);
    network_settings_free(&session->settings);
    *session = (OvSession){session->selected, session->installation};
}

bool context_open_for_openvino(Context *context, const char *path, const NetworkSettings *settings,
                               Error *error)
{
    struct stat status;
    if (stat(path, &status) != 0)
        return error_errno(error, "can't read %s", path);
    if (!S_ISREG(status.st_mode) && !S_ISDIR(status.st_mode))
        return error_set(error, ERROR_USAGE,
                         "OpenVINO reads a model many times, so %s must be a regular file", path);
    if (!context_openvino(context, error))
        return false;
    // Both may be those of the model that this closes.
    char *model = xstrdup(path);
    NetworkSettings copy = network_settings_copy(settings);
    context_set_layers(context, &(LayerList){0}, model);
    context->openvino.model = model;
    context->openvino.settings = copy;
    return true;
}

const char *context_open_model(const Context *context, const NetworkSettings **settings)
{
    *settings = context->model ? &context->model->settings : &context->openvino.settings;
    return context->model ? context->model->path : context->openvino.model;
}

static char *file_version(const char *path)
{
    struct stat status = {0};
    stat(path, &status);
    return xasprintf("%lld %lld %lld.%ld", (long long)status.st_ino, (long long)status.st_size,
                     (long long)status.st_mtim.tv_sec, status.st_mtim.tv_nsec);
}

static bool read_shapes(const Strings *texts, OvRequest *request, Error *error)
{
    OvInputShape *shapes = xcalloc(texts->count + 1, sizeof *shapes);
    request->shapes = shapes;
    vector_each (text, texts) {
        const char *equals = strrchr(*text, '=');
        Shape shape;
        if (!shape_parse(equals ? equals + 1 : *text, &shape, error))
            return false;
        OvInputShape *input = &shapes[request->shape_count++];
        input->name = equals ? xstrndup(*text, (size_t)(equals - *text)) : NULL;
        for (; input->rank < shape.rank && input->rank < OV_MOST_RANK; input->rank++)
            input->size[input->rank] = shape.size[input->rank];
    }
    return true;
}

static Cache *current_cache(Context *context, Error *error)
{
    if (context->mode == TUNING_DISABLED)
        return cache_from_string("{}", "", error);
    const Draft *draft = open_caches_draft(context, error);
    return draft ? cache_retain(draft_cache(draft)) : NULL;
}

OvCompilation *context_new_compilation(Context *context, const Device *device, Error *error)
{
    const OvInstallation *installation = context_openvino(context, error);
    if (!installation)
        return NULL;
    const NetworkSettings *settings;
    const char *model = context_open_model(context, &settings);
    if (!model) {
        error_set(error, ERROR_USAGE, "the openvino catalog needs a model%s; try 'open MODEL.onnx'",
                  context->layers.count ? ", since the whole graph decides a layer's kernel" : "");
        return NULL;
    }
    Cache *cache = NULL;
    if ((!device && !(device = context_device(context, error))) ||
        !(cache = current_cache(context, error)))
        return NULL;
    OvCompilation *compilation = xmalloc(sizeof *compilation);
    *compilation = (OvCompilation){
        {openvino_installation_copy(installation), device, xstrdup(model),
         settings->converted ? type_names.names[settings->type] : NULL, settings->batch,
         .cache = cache, .inferences = TIMED_INFERENCES, .seed = 1},
        .settings = network_settings_copy(settings),
        .model_version = file_version(model),
        .references = 1};
    if (read_shapes(&settings->shapes, &compilation->request, error))
        return compilation;
    compilation_release(compilation);
    return NULL;
}

static bool is_of_open_model(const Context *context, const OvCompilation *compilation)
{
    const NetworkSettings *now, *then = &compilation->settings;
    const char *model = context_open_model(context, &now);
    bool same = model && strcmp(model, compilation->request.model) == 0 &&
                now->batch == then->batch && now->converted == then->converted &&
                now->type == then->type && now->shapes.count == then->shapes.count;
    for (size_t i = 0; same && i < now->shapes.count; i++)
        same = strcmp(now->shapes.items[i], then->shapes.items[i]) == 0;
    return same;
}

void context_keep_compilation(Context *context, OvCompilation *compilation)
{
    if (!is_of_open_model(context, compilation))
        return;
    compilation_retain(compilation);
    compilation_release(context->openvino.latest);
    context->openvino.latest = compilation;
}

OvCompilation *context_compilation(Context *context)
{
    OvCompilation *latest = context->openvino.latest;
    OvCompilation *now = latest ? context_new_compilation(context, NULL, IGNORE_ERROR) : NULL;
    const OvRequest *a = now ? &now->request : NULL, *b = latest ? &latest->request : NULL;
    bool same = now && is_of_open_model(context, latest) && a->device == b->device &&
                strcmp(now->model_version, latest->model_version) == 0 &&
                strcmp(a->installation->plugin, b->installation->plugin) == 0 &&
                a->installation->build == b->installation->build &&
                (a->cache == b->cache || cache_same_text(a->cache, b->cache));
    compilation_release(now);
    return same ? latest : NULL;
}

bool compilation_run(OvCompilation *compilation, Task *task, Error *error)
{
    const OvRequest *request = &compilation->request;
    task_report(task, -1, -1, "compiling with OpenVINO %s", request->installation->version);
    compilation->compiled = openvino_compile(request, &(Wait){task}, error);
    if (!compilation->compiled)
        return false;
    vector_each (layer, &compilation->compiled->layers)
        strings_add(&compilation->names, layer->name);
    return true;
}

const OvLayer *compilation_find_layer(const OvCompilation *compilation, const char *argument,
                                      Error *error)
{
    size_t position;
    return rows_find(&compilation->names, argument, &position, error)
               ? &compilation->compiled->layers.items[position]
               : NULL;
}

OvCompilation *compilation_retain(OvCompilation *compilation)
{
    if (compilation)
        compilation->references++;
    return compilation;
}

void compilation_release(OvCompilation *compilation)
{
    if (!compilation || --compilation->references)
        return;
    const OvRequest *request = &compilation->request;
    openvino_installation_free((OvInstallation *)request->installation);
    free((char *)request->model);
    for (size_t i = 0; i < request->shape_count; i++)
        free((char *)request->shapes[i].name);
    free((OvInputShape *)request->shapes);
    cache_release((Cache *)request->cache);
    openvino_compiled_free(compilation->compiled);
    strings_free(&compilation->names);
    network_settings_free(&compilation->settings);
    free(compilation->model_version);
    free(compilation);
}

bool only_openvino_reads(const char *path)
{
    static const char *const endings[] = {".tflite", ".pb", ".pbtxt", ".meta", ".pdmodel"};
    char *saved_model = xasprintf("%s/saved_model.pb", path);
    bool reads = file_exists(saved_model);
    free(saved_model);
    for (size_t i = 0; i < COUNT_OF(endings); i++)
        reads |= file_has_extension(path, endings[i]);
    return reads;
}

OvCompilation *context_new_listing_compilation(Context *context, Error *error)
{
    OvCompilation *compilation = context_new_compilation(context, NULL, error);
    if (!compilation && error->code == ERROR_DEVICE && context->devices_listed &&
        !context->device) {
        Error cause = *error;
        error_set(error, cause.code,
                  "OpenVINO's GPU plugin needs a GPU. To simulate one, use --device "
                  "profile:gen9, profile:xe-lp or profile:arc. Otherwise: %.1800s",
                  cause.message);
    }
    return compilation;
}
