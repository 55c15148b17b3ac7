// The part of tuner.h that describes a run without starting it.
#include "tune/run/item.h"

#include <math.h>

enum { MOST_POINTS_CHECKED = 20000 };

static SpaceSummary summary_of(const KernelSpace *space, const KernelSearch *search)
{
    const Space *points = &search->space;
    SpaceWalk walk = walk_start(points, &(Random){0});
    double valid = 0;
    for (Point point; walk.visited < MOST_POINTS_CHECKED && walk_next(&walk, points, &point);)
        valid += points->fits(points->context, &point);
    TuneConfig start = kernel_space_config(space, &search->seeds.items[0]);
    SpaceSummary summary = {
        .kernel = xstrdup(space->kernel->name),
        .priority = space->priority,
        .last_resort = space->last_resort,
        .variants = (int64_t)points->dimensions[VARIANT_DIMENSION].allowed.count,
        .points = (int64_t)space_size(points),
        .valid =
            llround(points->valid_count > 0 ? points->valid_count
                                            : valid / (double)walk.visited * (double)walk.size),
        .estimated = points->listed.count ? points->valid_count > 0 : walk.visited < walk.size,
        .start = tune_config_to_json(&start),
    };
    for (size_t i = 0; i < space->kernel->tunables.count; i++) {
        const TunableValues *tunable = &space->kernel->tunables.items[i];
        vector_push(&summary.tunables, (TunableValues){xstrdup(tunable->name)});
        vector_each (choice, &points->dimensions[FIRST_TUNABLE_DIMENSION + i].allowed)
            tunable_add_value(vector_last(&summary.tunables), tunable->values.items[*choice]);
    }
    return summary;
}

bool tuner_dry_run(const TuneRequest *request, Task *task, DryRun *result, Error *error)
{
    SCOPED_WITH(items_free) TuneItems items = items_list(request);
    bool ok = true;
    for (size_t i = 0; i < items.count && (ok = task_continue(task, error)); i++)
        item_prepare(items.items[i], request);
    vector_each (group, &request->groups)
        ok = ok && resume_from_journal(&items, group, request, task, error);
    if (request->only_stale)
        items_keep_stale(&items);

    for (size_t i = 0; ok && i < items.count; i++) {
        task_report(task, (double)i / (double)items.count, -1, "counting configurations");
        const TuneItem *item = items.items[i];
        DryRunItem row = {item_progress_of(item)};
        vector_each (space, &item->info.spaces)
            vector_push(&row.spaces, summary_of(space, item_search_of(item, space)));
        vector_push(result, row);
        ok = task_continue(task, error);
    }
    return ok;
}

void dry_run_free(DryRun *result)
{
    vector_each (row, result) {
        vector_each (space, &row->spaces) {
            free(space->kernel);
            cJSON_Delete(space->start);
            tunable_list_free(&space->tunables);
        }
        vector_free(&row->spaces);
        item_progress_free(&row->item);
    }
    vector_free(result);
}
