#include "model/model.h"

#include "base/file.h"
#include "model/read/read.h"

Model *model_load_any_size(const char *path, const NetworkSettings *settings, Error *error)
{
    Model *model = xmalloc(sizeof *model);
    *model = (Model){xstrdup(path), network_settings_copy(settings), .references = 1};
    file_log_reads(&model->files);
    bool is_read = read_model(path, &model->graph, error);
    file_log_reads(NULL);
    if (is_read) {
        if (network_build(&model->graph, settings, NULL, &model->network, error))
            return model;
        error_prefix(error, "%s", path);
        if (model->network.unsized) {
            model->unsized = xstrdup(error->message);
            return model;
        }
    }
    model_release(model);
    return NULL;
}

Model *model_load(const char *path, const NetworkSettings *settings, Error *error)
{
    Model *model = model_load_any_size(path, settings, error);
    if (!model || !model->unsized)
        return model;
    model_release(model);
    return NULL;
}

Model *model_with_settings(Model *model, const NetworkSettings *settings, Error *error)
{
    Model *other = xmalloc(sizeof *other);
    *other = (Model){xstrdup(model->path),
                     network_settings_copy(settings),
                     model->graph,
                     .files = strings_copy(&model->files),
                     .owner = model_retain(model),
                     .references = 1};
    if (network_build(&other->graph, settings, NULL, &other->network, error))
        return other;
    model_release(other);
    return NULL;
}

Model *model_retain(Model *model)
{
    model->references++;
    return model;
}

void model_release(Model *model)
{
    while (model && !--model->references) {
        Model *owner = model->owner;
        network_free(&model->network);
        if (!owner)
            graph_free(&model->graph);
        network_settings_free(&model->settings);
        strings_free(&model->files);
        free(model->unsized);
        free(model->path);
        free(model);
        model = owner;
    }
}
