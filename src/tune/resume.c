#include "tune/resume.h"

#include "base/file.h"
#include "layer/spec.h"
#include "tune/journal.h"
#include "tune/standings.h"

#include <string.h>

typedef struct {
    Subject *subject;
    Attempt attempt;
} Recalled;

typedef struct {
    Subject *subject;
    const Layer *variant;
} Place;

typedef struct {
    const Device *device;
    bool fresh;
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
        free(resumption->trials.items[position].attempt.reason);
        free(resumption->trials.items[position].attempt.log);
        resumption->trials.items[position] = recalled;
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
    const Entrant *entrant = subject_entrant(place->subject, json_string(line, "kernel"));
    if (!entrant || strcmp(json_string(line, "fingerprint"), entrant->kernel->fingerprint) != 0)
        return;
    Candidate candidate = {entrant->kernel, place->variant};
    const cJSON *config = json_get(line, "config");
    Error ignored;
    if ((size_t)cJSON_GetArraySize(config) != entrant->kernel->tunables.count ||
        !config_apply_json(entrant->kernel, config, &candidate.config, &ignored))
        return;
    heed_contradiction(place->subject, &candidate, line);
    Point point = candidate_point(&candidate);
    if (!resumption->fresh && space_holds(&entrant->arm->space, &point))
        remember(resumption, line, (Recalled){place->subject, attempt_from(line, candidate)});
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

bool resume_from_journal(const Subjects *subjects, const Site *site, const TuneRequest *request,
                         Task *task, Error *error)
{
    Resumption resumption = {.device = site->devices.items[0], .fresh = request->fresh};
    vector_each (subject, subjects)
        if ((*subject)->site == site && subject_is_open(*subject))
            add_places(&resumption, *subject);
    Strings notes = {0};
    bool ok = !file_exists(site->journal_path) ||
              journal_read(site->journal_path, task, recall_line, &resumption, &notes, error);
    vector_each (note, &notes)
        task_note(task, "%s", *note);
    strings_free(&notes);
    vector_each (recalled, &resumption.trials)
        standings_add(recalled->subject, recalled->attempt);
    vector_free(&resumption.places);
    vector_free(&resumption.trials);
    map_free(&resumption.place_positions);
    map_free(&resumption.trial_positions);
    return ok;
}
