// The part of tuner.h that describes a run without starting it.
#include "tune/tuner.h"

#include "tune/run/resume.h"
#include "tune/targets/load_cached.h"

#include <math.h>

enum { MOST_POINTS_CHECKED = 20000 };

static void add_tunables(const Entrant *entrant, cJSON *row)
{
    const Kernel *kernel = entrant->kernel;
    Candidate first = entrant_candidate(entrant, &entrant->arm->seeds.items[0]);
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

static void add_space(const Entrant *entrant, cJSON *row)
{
    const Space *space = &entrant->arm->space;
    Walk walk = walk_start(space, &(Random){0});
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

static void add_subject(const Subject *subject, cJSON *row)
{
    json_add_string(row, "name", subject->layer->name);
    json_add_strings(row, "names", &subject->names);
    json_add_string(row, "layer", subject->spec);
    json_add_string(row, "device", subject->device->name);
    json_add_string(row, "problem", subject->problem);
    json_add_integer(row, "resumed", subject->resumed);
    cJSON *spaces = cJSON_AddArrayToObject(row, "spaces");
    vector_each (entrant, &subject->entrants)
        add_space(*entrant, json_append_object(spaces));
}

bool tuner_survey(const TuneRequest *request, Task *task, cJSON *report, Error *error)
{
    Subjects subjects = subjects_list(request);
    bool ok = true;
    for (size_t i = 0; i < subjects.count && (ok = task_continue(task, error)); i++) {
        subject_prepare(subjects.items[i], request);
        recall_records(subjects.items[i], request);
    }
    vector_each (site, &request->sites)
        ok = ok && resume_from_journal(&subjects, site, request, task, error);
    if (request->only_stale)
        subjects_keep_stale(&subjects);

    cJSON_AddTrueToObject(report, "dry_run");
    cJSON *layers = cJSON_AddArrayToObject(report, "layers");
    for (size_t i = 0; ok && i < subjects.count; i++) {
        task_report(task, (double)i / (double)subjects.count, -1, "counting configurations");
        add_subject(subjects.items[i], json_append_object(layers));
        ok = task_continue(task, error);
    }
    subjects_free(&subjects);
    return ok;
}
