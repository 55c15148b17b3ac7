#include "model/model.h"

#include "base/file.h"
#include "model/read/read.h"

Model *model_load(const char *path, const NetworkSettings *settings, Error *error)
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
    }
    model_release(model);
    return NULL;
}

Model *model_retain(Model *model)
{
    model->references++;
    return model;
}

void model_release(Model *model)
{
    if (!model || --model->references)
        return;
    network_free(&model->network);
    graph_free(&model->graph);
    strings_free(&model->settings.shapes);
    strings_free(&model->files);
    free(model->path);
    free(model);
}
