// The part of item.h that goes on from where earlier runs stopped.
#include "base/file.h"
#include "tune/journal/journal.h"
#include "tune/run/retry.h"
#include "tune/winner/winner.h"

#include <string.h>

typedef struct {
    TuneItem *item;
    FinishedTrial trial;
    FailureKind failure;
    bool passed_before;
} ResumedTrial;

typedef struct {
    TuneItem *item;
    const TuneVariant *variant;
} ItemVariant;

typedef struct {
    const Device *device;
    const TuneRequest *request;
    VECTOR(ItemVariant) variants;
    Map variant_positions; // by the variant's key
    VECTOR(ResumedTrial) trials;
    Map trial_positions;
} Resumption;

static FinishedTrial trial_from(const cJSON *line, TuneConfig config)
{
    FinishedTrial trial = {.config = config, .status = journal_line_status(line), .resumed = true};
    if (trial.status == TRIAL_OK) {
        trial.time_us = json_number(line, "time_us");
        trial.spread_us = json_number(line, "spread_us");
    } else {
        trial.reason = xstrdup(json_string(line, "reason"));
        trial.log = xstrdup(json_string(line, "log"));
    }
    return trial;
}

// Of two lines for one configuration, the later counts.
static void remember(Resumption *resumption, const cJSON *line, ResumedTrial resumed)
{
    const TuneConfig *config = &resumed.trial.config;
    SCOPED char *key = xasprintf("%s %s %lld", json_string(line, "layer"), config->kernel->name,
                                 (long long)tune_config_index(config));
    size_t position = resumption->trials.count;
    if (map_add(&resumption->trial_positions, key, &position)) {
        vector_push(&resumption->trials, resumed);
        return;
    }
    ResumedTrial *earlier = &resumption->trials.items[position];
    resumed.passed_before = earlier->passed_before || earlier->trial.status == TRIAL_OK;
    finished_trial_free(&earlier->trial);
    *earlier = resumed;
}

// What `cache verify` found holds until the record is written anew.
static void apply_contradiction(TuneItem *item, const TuneConfig *config, const cJSON *line)
{
    BestConfig *best = best_of_variant(item, config->variant);
    if (json_get(line, JOURNAL_CONTRADICTS) && tune_config_equal(config, &best->config) &&
        json_number(line, JOURNAL_CONTRADICTS) == best->stored_us)
        best->stale = item->info.has_stale_record = true;
}

// Among those that compete, are stored, or run without tuning.
static const TuneKernel *find_kernel(const TargetItem *item, const TuneVariant *variant,
                                     const char *name)
{
    ptrdiff_t i = variant - item->variants;
    const KernelSpace *space = target_find_space(item, name);
    const TuneKernel *kernels[] = {space ? space->kernel : NULL,
                                   item->stored[i].config.kernel,
                                   item->baseline.kernel,
                                   item->in_use.kernel,
                                   item->variant_defaults[i].kernel,
                                   item->variants_in_use[i].kernel};
    for (size_t k = 0; k < COUNT_OF(kernels); k++)
        if (kernels[k] && strcmp(kernels[k]->name, name) == 0)
            return kernels[k];
    return NULL;
}

static void resume_line(const cJSON *line, void *context)
{
    Resumption *resumption = context;
    size_t position;
    if (strcmp(json_string(line, "device"), resumption->device->name) != 0 ||
        strcmp(json_string(line, "driver"), resumption->device->driver) != 0 ||
        !map_get(&resumption->variant_positions, json_string(line, "layer"), &position))
        return;
    const ItemVariant *found = &resumption->variants.items[position];
    const TuneRequest *request = resumption->request;
    TuneItem *item = found->item;
    const TuneKernel *kernel =
        find_kernel(&item->info, found->variant, json_string(line, "kernel"));
    if (!kernel || strcmp(json_string(line, "fingerprint"), kernel->fingerprint) != 0)
        return;
    TuneConfig config = {kernel, found->variant};
    if (!tune_config_from_json(&config, json_get(line, "config")))
        return;
    apply_contradiction(item, &config, line);
    if (request->fresh || (!item_search_with(item, &config) && !untuned_includes(item, &config)))
        return;
    if (journal_line_status(line) == TRIAL_OK && request->target->is_known_wrong &&
        request->target->is_known_wrong(&item->info, &config))
        return;
    ResumedTrial resumed = {item, trial_from(line, config)};
    if (resumed.trial.status != TRIAL_OK)
        resumed.failure = retry_classify(line, request->timeout_seconds);
    remember(resumption, line, resumed);
}

static void add_variants(Resumption *resumption, TuneItem *item)
{
    for (size_t i = 0; i < item->info.variant_count; i++) {
        map_set(&resumption->variant_positions, item->info.variants[i].key,
                resumption->variants.count);
        vector_push(&resumption->variants, (ItemVariant){item, &item->info.variants[i]});
    }
}

static void give_to_items(const Resumption *resumption)
{
    // An untuned choice outside the search that passed is timed anew.
    vector_each (resumed, &resumption->trials)
        if (resumed->trial.status == TRIAL_OK &&
            item_search_with(resumed->item, &resumed->trial.config))
            best_add_trial(resumed->item, resumed->trial);
    vector_each (resumed, &resumption->trials)
        if (resumed->trial.status != TRIAL_OK)
            retry_resume(resumed->item, resumed->trial, resumed->failure, resumed->passed_before);
    vector_each (found, &resumption->variants)
        untuned_review(found->item);
}

bool resume_from_journal(const TuneItems *items, const DeviceGroup *group,
                         const TuneRequest *request, Task *task, Error *error)
{
    Resumption resumption = {.device = group->devices.items[0], .request = request};
    vector_each (item, items)
        if ((*item)->info.group == group && item_is_open(*item))
            add_variants(&resumption, *item);
    SCOPED_STRINGS Strings notes = {0};
    bool ok = !file_exists(group->journal_path) ||
              journal_read(group->journal_path, task, resume_line, &resumption, &notes, error);
    vector_each (note, &notes)
        task_note(task, "%s", *note);
    // A line that wasn't read may contradict any that was.
    if (ok)
        give_to_items(&resumption);
    else
        vector_each (resumed, &resumption.trials)
            finished_trial_free(&resumed->trial);
    vector_free(&resumption.variants);
    vector_free(&resumption.trials);
    map_free(&resumption.variant_positions);
    map_free(&resumption.trial_positions);
    return ok;
}
