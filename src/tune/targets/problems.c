#include "tune/targets/problems.h"

#include "base/clock.h"
#include "base/file.h"
#include "problem/rules.h"
#include "problem/trial.h"
#include "tune/journal/line.h"
#include "tune/targets/layers.h"
#include "tune/targets/manifest_kernel.h"

#include <math.h>
#include <string.h>

// About as much arithmetic as a device does while it moves a byte.
#define FLOPS_PER_BYTE 10

static ProblemTuningRow *row_of(const TargetItem *item)
{
    return &((ProblemTuning *)item->owner)->rows.items[item->row];
}

const ProblemSize *problem_item_size(const TargetItem *item)
{
    return row_of(item)->size;
}

Traits problem_size_traits(const ProblemSize *size)
{
    Traits traits = {0};
    for (size_t i = 0; i < size->variables.count; i++)
        traits.values[i % TRAIT_COUNT] +=
            log2(1 + fabs(operand_real(size->variables.items[i]))) / 2;
    return traits;
}

Config problem_config_of(const TuneConfig *config)
{
    Config plain;
    memcpy(plain.choice, config->choice, sizeof plain.choice);
    return plain;
}

TuneConfig problem_item_config(const TargetItem *item, const Config *config)
{
    TuneConfig found = {item->state, item->variants};
    memcpy(found.choice, config->choice, sizeof found.choice);
    return found;
}

static size_t row_count(const void *owner)
{
    return ((const ProblemTuning *)owner)->rows.count;
}

static void set_key(TargetItem *item)
{
    const ProblemTuning *tuning = item->owner;
    const ProblemSize *size = problem_item_size(item);
    item->name = xstrdup(row_of(item)->name);
    item->key = xstrdup(size->spec);
    item->summary = problem_size_summary(size);
    item->repeats = fmax(json_number(size->problem->captured, "launches"), 1);
    item->size = item->repeats * (1 + size->flops + FLOPS_PER_BYTE * size->bytes);
    while (tuning->rows.items[item->family].size->problem != size->problem)
        item->family++;
    item->traits = problem_size_traits(size);
}

static void free_item(TargetItem *item)
{
    SCOPED TuneKernel *kernel = item->state;
    if (kernel)
        tunable_list_free(&kernel->tunables);
}

static bool fits(const TargetItem *item, const TuneConfig *config)
{
    Config plain = problem_config_of(config);
    return problem_config_fits(problem_item_size(item), item->device, &plain, NULL);
}

static bool is_default(const TargetItem *item, const TuneConfig *config)
{
    return tune_config_equal(config, &item->baseline);
}

static ProblemRunner runner_of(const TrialBatch *batch)
{
    return (ProblemRunner){batch->worker, batch->timeout_seconds, batch->wait};
}

static void add_remark(const TrialBatch *batch, const char *remark)
{
    ProblemTuning *tuning = batch->owner;
    Strings *remarks = &row_of(batch->evaluations->item)->remarks;
    pthread_mutex_lock(&tuning->mutex);
    if (!strings_contain(remarks, remark))
        strings_add(remarks, remark);
    pthread_mutex_unlock(&tuning->mutex);
}

static void *new_reference(const TrialBatch *batch, size_t *bytes, Error *error)
{
    ProblemTuningRow *row = row_of(batch->evaluations->item);
    ProblemRunner runner = runner_of(batch);
    ProblemTuning *tuning = batch->owner;
    bool is_bad_file;
    ProblemReference *reference =
        problem_reference_new(row->size, REFERENCE_DEFAULT_SEED, &runner, &is_bad_file, error);
    pthread_mutex_lock(&tuning->mutex);
    if (is_bad_file && !tuning->file_error && !row->size->problem->captured)
        tuning->file_error = xstrdup(error->message);
    pthread_mutex_unlock(&tuning->mutex);
    if (!reference)
        return NULL;
    *bytes = reference->shared->bytes;
    vector_each (remark, &reference->remarks)
        add_remark(batch, *remark);
    return reference;
}

static void free_reference(void *reference)
{
    problem_reference_free(reference);
}

static bool record_mismatch(const TrialBatch *batch, const Config *config, Error *error)
{
    const ProblemSize *size = problem_item_size(batch->evaluations->item);
    const Kernel *kernel = &size->kernel;
    for (size_t i = 0; i < kernel->tunables.count; i++)
        if (!kernel->tunables.items[i].no_macro &&
            config->choice[i] != kernel->tunables.items[i].default_choice)
            return true;
    SCOPED char *path = xasprintf(MISMATCH_FILE, size->problem->path);
    SCOPED char *tried = config_format(kernel, config);
    add_remark(batch, "with the program's own options it gave other bytes than the program did, as "
                      "a data race would, so `apply` leaves it alone");
    if (file_write_atomic(path, tried, strlen(tried), error))
        return true;
    // Winners must not be stored without it.
    trial_result_free(&batch->evaluations->result);
    error->code = ERROR_DEVICE;
    return false;
}

static bool evaluate(TrialBatch *batch, Error *error)
{
    Evaluation *only = batch->evaluations;
    ProblemRunner runner = runner_of(batch);
    Config config = problem_config_of(&only->config);
    const Problem *problem = problem_item_size(only->item)->problem;
    return problem_try(only->reference, &problem->program, &config, &runner, only->effort,
                       &only->result, error) &&
           (!problem->captured || only->result.status != TRIAL_WRONG ||
            record_mismatch(batch, &config, error));
}

static bool device_works(const TrialBatch *batch)
{
    ProblemRunner runner = runner_of(batch);
    return problem_device_works(&runner);
}

const TuneTarget problem_target = {
    .noun = "row",
    .largest_batch = 1,
    .variant_codes = 1,
    .row_count = row_count,
    .key = set_key,
    .spaces = problem_item_spaces,
    .evaluate = evaluate,
    .store_best = problem_store_best,
    .load_best = problem_item_load_best,
    .fits = fits,
    .new_reference = new_reference,
    .free_reference = free_reference,
    .is_default = is_default,
    .device_works = device_works,
    .free_item = free_item,
};

void problem_tuning_init(ProblemTuning *tuning)
{
    *tuning = (ProblemTuning){
        .request = {&problem_target, tuning, .seed = 1, .started = clock_now(),
                    .timeout_seconds = DEFAULT_LAUNCH_SECONDS},
        .mutex = PTHREAD_MUTEX_INITIALIZER,
    };
}

bool problem_tuning_check_filters(const ProblemTuning *tuning, Error *error)
{
    Catalog catalog = {0};
    vector_each (row, &tuning->rows)
        vector_push(&catalog.kernels, row->size->problem->program.kernel);
    bool ok = config_filters_check(&tuning->config_filters, &catalog, error);
    vector_free(&catalog.kernels);
    return ok;
}

bool problem_tuning_load(ProblemTuning *tuning, Error *error)
{
    for (size_t i = 0; i < tuning->caches.count; i++) {
        Cache **cache = &tuning->caches.items[i];
        if (!*cache &&
            !(*cache = cache_read(tuning->request.groups.items[i].store_path, true, error)))
            return false;
    }
    return true;
}

bool problem_tuning_check_file(const ProblemTuning *tuning, Error *error)
{
    return !tuning->file_error || error_set(error, ERROR_INPUT, "%s", tuning->file_error);
}

void problem_tuning_free(ProblemTuning *tuning)
{
    vector_each (cache, &tuning->caches)
        cache_release(*cache);
    vector_each (row, &tuning->rows)
        strings_free(&row->remarks);
    vector_free(&tuning->caches);
    vector_free(&tuning->rows);
    free(tuning->file_error);
    strings_free(&tuning->config_filters);
    tune_request_free(&tuning->request);
}

cJSON *problem_journal_line(const ProblemSize *size, const Device *device, const Config *config,
                            const TrialResult *result)
{
    TuneKernel kernel = tune_kernel_of(&size->kernel);
    TuneConfig tried = {&kernel, &(TuneVariant){size->spec, .flops = size->flops}};
    memcpy(tried.choice, config->choice, sizeof tried.choice);
    Config usual;
    bool is_usual = problem_default_config(size, device, &usual, IGNORE_ERROR) &&
                    memcmp(&usual, config, sizeof usual) == 0;
    cJSON *line = journal_line(&(JournalTrial){&tried, device, is_usual}, result);
    tunable_list_free(&kernel.tunables);
    return line;
}
