#include "ui/tui/times.h"

#include "command/run/times.h"
#include "layer/spec.h"
#include "tune/board.h"

#include <string.h>

double times_of_choice(const Workspace *workspace, const Choice *choice)
{
    const BenchTime *time =
        bench_times_find(workspace, workspace->device, &choice->layer, choice->kernel);
    bool same = time && (time->index == choice->index ||
                         time->index == config_index(choice->kernel, &choice->config));
    return same ? time->time_us : choice->time_us;
}

double times_of_layer(const Workspace *workspace, const char *name, const Choice *choice)
{
    double time_us = times_of_choice(workspace, choice);
    const cJSON *timed;
    cJSON_ArrayForEach (timed, json_get(workspace->last_run, "layers"))
        if (time_us <= 0 && strcmp(json_string(timed, "name"), name) == 0)
            time_us = json_number(timed, "time_us");
    return time_us;
}

static double time_among_leaders(const Workspace *workspace, const char *kernel,
                                 const char *variant)
{
    vector_each (layer, &workspace->tuning->layers)
        vector_each (leader, &layer->leaders)
            if (strcmp(leader->kernel, kernel) == 0 && strcmp(leader->variant, variant) == 0 &&
                strcmp(layer->device, workspace->device->name) == 0)
                return leader->time_us;
    return 0;
}

double times_of_kernel(const Workspace *workspace, const Verdict *verdict)
{
    const BenchTime *time =
        bench_times_find(workspace, workspace->device, &verdict->layer, verdict->kernel);
    if (time || !workspace->tuning)
        return time ? time->time_us : 0;
    char *variant = spec_format(&verdict->layer);
    double time_us = time_among_leaders(workspace, verdict->kernel->name, variant);
    free(variant);
    return time_us;
}
