#include "tune/run/resume.h"

#include "base/file.h"
#include "layer/spec.h"
#include "tune/journal/journal.h"
#include "tune/run/best.h"
#include "tune/run/retry.h"
#include "tune/run/untuned.h"

#include <string.h>

typedef struct {
    Subject *subject;
    Attempt attempt;
    FailureKind failure;
    bool passed_before;
} Recalled;

typedef struct {
    Subject *subject;
    const Layer *variant;
} Place;

typedef struct {
    const Device *device;
    const TuneRequest *request;
    VECTOR(Place) places;
    Map place_positions; // by the variant's spec
    VECTOR(Recalled) trials;
    Map trial_positions;
} Resumption;

static Attempt attempt_from(const cJSON *line, Candidate candidate)
{
    Attempt attempt = {
        .candidate = candidate, .status = journal_line_status(line), .resumed = true};
    if (attempt.status == TRIAL_OK) {
        attempt.time_us = json_number(line, "time_us");
        attempt.spread_us = json_number(line, "spread_us");
    } else {
        attempt.reason = xstrdup(json_string(line, "reason"));
        attempt.log = xstrdup(json_string(line, "log"));
    }
    return attempt;
}

// Of two lines for one candidate, the later counts.
static void remember(Resumption *resumption, const cJSON *line, Recalled recalled)
{
    const Candidate *candidate = &recalled.attempt.candidate;
    char *key = xasprintf("%s %s %lld", json_string(line, "layer"), candidate->kernel->name,
                          (long long)config_index(candidate->kernel, &candidate->config));
    size_t position;
    if (map_get(&resumption->trial_positions, key, &position)) {
        Recalled *earlier = &resumption->trials.items[position];
        recalled.passed_before = earlier->passed_before || earlier->attempt.status == TRIAL_OK;
        attempt_free(&earlier->attempt);
        *earlier = recalled;
    } else {
        map_set(&resumption->trial_positions, key, resumption->trials.count);
        vector_push(&resumption->trials, recalled);
    }
    free(key);
}

// What `cache verify` found holds until the record is written anew.
static void heed_contradiction(Subject *subject, const Candidate *candidate, const cJSON *line)
{
    Champion *champion = standings_champion(subject, candidate->layer);
    if (json_get(line, JOURNAL_CONTRADICTS) && candidate_equal(candidate, &champion->candidate) &&
        json_number(line, JOURNAL_CONTRADICTS) == champion->stored_us)
        champion->stale = subject->has_stale_record = true;
}

static void recall_line(const cJSON *line, void *context)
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
    Subject *subject = place->subject;
    heed_contradiction(subject, &candidate, line);
    if (request->fresh ||
        (!subject_arm(subject, &candidate) && !untuned_includes(subject, &candidate)))
        return;
    if (journal_line_status(line) == TRIAL_OK &&
        candidate_was_found_wrong(&candidate, resumption->device))
        return;
    Recalled recalled = {subject, attempt_from(line, candidate)};
    if (recalled.attempt.status != TRIAL_OK)
        recalled.failure = retry_classify(line, request->timeout_seconds);
    remember(resumption, line, recalled);
}

static void add_places(Resumption *resumption, Subject *subject)
{
    for (size_t i = 0; i < subject->variants->count; i++) {
        char *spec = spec_format(&subject->variants->items[i]);
        map_set(&resumption->place_positions, spec, resumption->places.count);
        vector_push(&resumption->places, (Place){subject, &subject->variants->items[i]});
        free(spec);
    }
}

static void hand_over(const Resumption *resumption)
{
    // A comparison that passed is timed anew.
    vector_each (recalled, &resumption->trials)
        if (recalled->attempt.status == TRIAL_OK &&
            subject_arm(recalled->subject, &recalled->attempt.candidate))
            standings_add(recalled->subject, recalled->attempt);
    vector_each (recalled, &resumption->trials)
        if (recalled->attempt.status != TRIAL_OK)
            retry_resume(recalled->subject, recalled->attempt, recalled->failure,
                         recalled->passed_before);
    vector_each (place, &resumption->places)
        untuned_admit(place->subject);
}

bool resume_from_journal(const Subjects *subjects, const Site *site, const TuneRequest *request,
                         Task *task, Error *error)
{
    Resumption resumption = {.device = site->devices.items[0], .request = request};
    vector_each (subject, subjects)
        if ((*subject)->site == site && subject_is_open(*subject))
            add_places(&resumption, *subject);
    Strings notes = {0};
    bool ok = !file_exists(site->journal_path) ||
              journal_read(site->journal_path, task, recall_line, &resumption, &notes, error);
    vector_each (note, &notes)
        task_note(task, "%s", *note);
    strings_free(&notes);
    // A line that wasn't read may belie any that was.
    if (ok)
        hand_over(&resumption);
    else
        vector_each (recalled, &resumption.trials)
            attempt_free(&recalled->attempt);
    vector_free(&resumption.places);
    vector_free(&resumption.trials);
    map_free(&resumption.place_positions);
    map_free(&resumption.trial_positions);
    return ok;
}
