#include "tune/run/resume.h"

#include "base/file.h"
#include "layer/spec.h"
#include "tune/journal/journal.h"
#include "tune/winner/winner.h"
#include "tune/run/retry.h"
#include "tune/winner/untuned.h"

#include <string.h>

typedef struct {
    TuneItem *item;
    FinishedTrial trial;
    FailureKind failure;
    bool passed_before;
} ResumedTrial;

typedef struct {
    TuneItem *item;
    const Layer *variant;
} Place;

typedef struct {
    const Device *device;
    const TuneRequest *request;
    VECTOR(Place) places;
    Map place_positions; // by the variant's spec
    VECTOR(ResumedTrial) trials;
    Map trial_positions;
} Resumption;

static FinishedTrial trial_from(const cJSON *line, Candidate candidate)
{
    FinishedTrial trial = {
        .candidate = candidate, .status = journal_line_status(line), .resumed = true};
    if (trial.status == TRIAL_OK) {
        trial.time_us = json_number(line, "time_us");
        trial.spread_us = json_number(line, "spread_us");
    } else {
        trial.reason = xstrdup(json_string(line, "reason"));
        trial.log = xstrdup(json_string(line, "log"));
    }
    return trial;
}

// Of two lines for one candidate, the later counts.
static void remember(Resumption *resumption, const cJSON *line, ResumedTrial resumed)
{
    const Candidate *candidate = &resumed.trial.candidate;
    char *key = xasprintf("%s %s %lld", json_string(line, "layer"), candidate->kernel->name,
                          (long long)config_index(candidate->kernel, &candidate->config));
    size_t position;
    if (map_get(&resumption->trial_positions, key, &position)) {
        ResumedTrial *earlier = &resumption->trials.items[position];
        resumed.passed_before = earlier->passed_before || earlier->trial.status == TRIAL_OK;
        finished_trial_free(&earlier->trial);
        *earlier = resumed;
    } else {
        map_set(&resumption->trial_positions, key, resumption->trials.count);
        vector_push(&resumption->trials, resumed);
    }
    free(key);
}

// What `cache verify` found holds until the record is written anew.
static void heed_contradiction(TuneItem *item, const Candidate *candidate, const cJSON *line)
{
    BestConfig *best = best_of_variant(item, candidate->layer);
    if (json_get(line, JOURNAL_CONTRADICTS) && candidate_equal(candidate, &best->candidate) &&
        json_number(line, JOURNAL_CONTRADICTS) == best->stored_us)
        best->stale = item->has_stale_record = true;
}

static void resume_line(const cJSON *line, void *context)
{
    Resumption *resumption = context;
    size_t position;
    if (strcmp(json_string(line, "device"), resumption->device->name) != 0 ||
        strcmp(json_string(line, "driver"), resumption->device->driver) != 0 ||
        !map_get(&resumption->place_positions, json_string(line, "layer"), &position))
        return;
    const Place *place = &resumption->places.items[position];
    const TuneRequest *request = resumption->request;
    const Kernel *kernel = catalog_find(request->catalog, json_string(line, "kernel"));
    if (!kernel || strcmp(json_string(line, "fingerprint"), kernel->fingerprint) != 0)
        return;
    Candidate candidate = {kernel, place->variant};
    const cJSON *config = json_get(line, "config");
    Error ignored;
    if ((size_t)cJSON_GetArraySize(config) != kernel->tunables.count ||
        !config_apply_json(kernel, config, &candidate.config, &ignored))
        return;
    TuneItem *item = place->item;
    heed_contradiction(item, &candidate, line);
    if (request->fresh || (!item_arm(item, &candidate) && !untuned_includes(item, &candidate)))
        return;
    if (journal_line_status(line) == TRIAL_OK &&
        candidate_was_found_wrong(&candidate, resumption->device))
        return;
    ResumedTrial resumed = {item, trial_from(line, candidate)};
    if (resumed.trial.status != TRIAL_OK)
        resumed.failure = retry_classify(line, request->timeout_seconds);
    remember(resumption, line, resumed);
}

static void add_places(Resumption *resumption, TuneItem *item)
{
    for (size_t i = 0; i < item->variants->count; i++) {
        char *spec = spec_format(&item->variants->items[i]);
        map_set(&resumption->place_positions, spec, resumption->places.count);
        vector_push(&resumption->places, (Place){item, &item->variants->items[i]});
        free(spec);
    }
}

static void hand_over(const Resumption *resumption)
{
    // A untuned that passed is timed anew.
    vector_each (resumed, &resumption->trials)
        if (resumed->trial.status == TRIAL_OK && item_arm(resumed->item, &resumed->trial.candidate))
            best_add_trial(resumed->item, resumed->trial);
    vector_each (resumed, &resumption->trials)
        if (resumed->trial.status != TRIAL_OK)
            retry_resume(resumed->item, resumed->trial, resumed->failure, resumed->passed_before);
    vector_each (place, &resumption->places)
        untuned_review(place->item);
}

bool resume_from_journal(const TuneItems *items, const DeviceGroup *group,
                         const TuneRequest *request, Task *task, Error *error)
{
    Resumption resumption = {.device = group->devices.items[0], .request = request};
    vector_each (item, items)
        if ((*item)->group == group && item_is_open(*item))
            add_places(&resumption, *item);
    Strings notes = {0};
    bool ok = !file_exists(group->journal_path) ||
              journal_read(group->journal_path, task, resume_line, &resumption, &notes, error);
    vector_each (note, &notes)
        task_note(task, "%s", *note);
    strings_free(&notes);
    // A line that wasn't read may belie any that was.
    if (ok)
        hand_over(&resumption);
    else
        vector_each (resumed, &resumption.trials)
            finished_trial_free(&resumed->trial);
    vector_free(&resumption.places);
    vector_free(&resumption.trials);
    map_free(&resumption.place_positions);
    map_free(&resumption.trial_positions);
    return ok;
}
