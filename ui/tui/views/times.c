// How long a choice takes on the current device; 0 when that isn't known. No time is ever taken
// from another kernel, configuration, variant or device.
#include "ui/tui/views/candidates.h"

#include "layer/spec.h"

#include <string.h>

double times_of_choice(const Context *context, const char *name, const Choice *choice)
{
    if (!choice->kernel || !context->device)
        return 0;
    const MeasuredTime *time = times_find(&context->bench_times, "", context->device, choice);
    if (!time && choice_time_us(choice) <= 0 && name)
        time = times_find(&context->run_times, name, context->device, choice);
    return time ? time->time_us : choice_time_us(choice);
}

static const TopTrial *find_leader(const Workspace *workspace, const char *kernel,
                                   const char *variant)
{
    vector_each (layer, &workspace->tuning->items)
        vector_each (leader, &layer->leaders)
            if (strcmp(leader->kernel, kernel) == 0 && strcmp(leader->variant_key, variant) == 0 &&
                strcmp(layer->device, workspace->context->device->name) == 0)
                return leader;
    return NULL;
}

const TopTrial *times_leader(const Explorer *explorer, const Choice *choice)
{
    const Workspace *workspace = explorer->workspace;
    const Kernel *tuned = explorer->tuned_catalog && workspace->tuning && workspace->context->device
                              ? catalog_find(explorer->tuned_catalog, choice->kernel->name)
                              : NULL;
    if (!tuned || strcmp(tuned->fingerprint, choice->kernel->fingerprint) != 0)
        return NULL;
    SCOPED char *variant = spec_format(&choice->layer);
    return find_leader(workspace, choice->kernel->name, variant);
}
