// The part of tuner.h that describes a run without starting it.
#include "tune/tuner.h"

#include "tune/run/resume.h"
#include "tune/targets/load_cached.h"

#include <math.h>

enum { MOST_POINTS_CHECKED = 20000 };

static void add_tunables(const KernelSpace *entrant, cJSON *row)
{
    const Kernel *kernel = entrant->kernel;
    Candidate first = space_candidate(entrant, &entrant->arm->seeds.items[0]);
    cJSON_AddItemToObject(row, "default", config_to_json(kernel, &first.config));
    cJSON *tunables = cJSON_AddObjectToObject(row, "tunables");
    for (size_t i = 0; i < kernel->tunables.count; i++) {
        const Tunable *tunable = &kernel->tunables.items[i];
        cJSON *values = cJSON_AddArrayToObject(tunables, tunable->name);
        vector_each (choice, &entrant->arm->space.dimensions[FIRST_TUNABLE_DIMENSION + i].allowed)
            cJSON_AddItemToArray(values,
                                 cJSON_CreateNumber((double)tunable->values.items[*choice]));
    }
}

static void add_space(const KernelSpace *entrant, cJSON *row)
{
    const Space *space = &entrant->arm->space;
    SpaceWalk walk = walk_start(space, &(Random){0});
    double valid = 0;
    for (Point point; walk.visited < MOST_POINTS_CHECKED && walk_next(&walk, space, &point);)
        valid += space->fits(space->context, &point);
    json_add_string(row, "kernel", entrant->kernel->name);
    json_add_integer(row, "priority", entrant->priority);
    cJSON_AddBoolToObject(row, "last_resort", entrant->last_resort);
    json_add_integer(row, "variants", (int64_t)space->dimensions[VARIANT_DIMENSION].allowed.count);
    json_add_integer(row, "points", (int64_t)walk.size);
    json_add_integer(row, "valid", llround(valid / (double)walk.visited * (double)walk.size));
    cJSON_AddBoolToObject(row, "estimated", walk.visited < walk.size);
    add_tunables(entrant, row);
}

static void add_item(const TuneItem *item, cJSON *row)
{
    json_add_string(row, "name", item->layer->name);
    json_add_strings(row, "names", &item->names);
    json_add_string(row, "layer", item->spec);
    json_add_string(row, "device", item->device->name);
    json_add_string(row, "problem", item->problem);
    json_add_integer(row, "resumed", item->resumed);
    cJSON *spaces = cJSON_AddArrayToObject(row, "spaces");
    vector_each (entrant, &item->spaces)
        add_space(*entrant, json_append_object(spaces));
}

bool tuner_dry_run(const TuneRequest *request, Task *task, cJSON *report, Error *error)
{
    TuneItems items = items_list(request);
    bool ok = true;
    for (size_t i = 0; i < items.count && (ok = task_continue(task, error)); i++) {
        item_prepare(items.items[i], request);
        load_cached(items.items[i], request);
    }
    vector_each (group, &request->groups)
        ok = ok && resume_from_journal(&items, group, request, task, error);
    if (request->only_stale)
        items_keep_stale(&items);

    cJSON_AddTrueToObject(report, "dry_run");
    cJSON *layers = cJSON_AddArrayToObject(report, "layers");
    for (size_t i = 0; ok && i < items.count; i++) {
        task_report(task, (double)i / (double)items.count, -1, "counting configurations");
        add_item(items.items[i], json_append_object(layers));
        ok = task_continue(task, error);
    }
    items_free(&items);
    return ok;
}
