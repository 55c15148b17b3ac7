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
