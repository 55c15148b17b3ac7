// Has the target evaluate one thread's work, and journals the results.
#include "tune/run/schedule.h"

#include "base/clock.h"
#include "tune/journal/in_flight.h"

static JournalTrial journal_trial_of(const Work *work)
{
    return (JournalTrial){&work->config, work->item->info.device,
                          target_is_default(&work->item->info, &work->config)};
}

static void append_to_journal(TuneRun *run, const Work *work)
{
    JournalTrial trial = journal_trial_of(work);
    SCOPED_JSON cJSON *line = journal_line(&trial, &work->result);
    if (work->result.status == TRIAL_TIMEOUT)
        json_add_real(line, "timeout_seconds", run->request->timeout_seconds);
    if (work->confirms_failure)
        cJSON_AddTrueToObject(line, "confirmed");
    Error error;
    if (!journal_append(work->item->info.group->journal_path, line, &error)) {
        pthread_mutex_lock(&run->mutex);
        run_fail(run, &error);
        pthread_mutex_unlock(&run->mutex);
    }
}

// Every failure is journalled: a finalist that fails now must not win a later run either.
static void take_result(TuneRun *run, const TrialBatch *setup, Work *work,
                        const TrialResult *result)
{
    const TuneTarget *target = run->request->target;
    work->finished = true;
    work->result = *result;
    bool failed = result->status != TRIAL_OK, retried = work->failed_before != TRIAL_OK;
    // A confirmed hang is never tried again, so the device must be seen to run something else.
    work->confirms_failure =
        retried && result->status == work->failed_before &&
        (result->status != TRIAL_TIMEOUT || (target->device_works && target->device_works(setup)));
    if (!(work->confirms_failure && work->was_confirmed) &&
        (work->kind == WORK_TRIAL || retried || work->suspect || failed))
        append_to_journal(run, work);
}

static bool evaluate(TuneRun *run, const TrialBatch *setup, Work **works, size_t count,
                     Error *error)
{
    SCOPED Evaluation *evaluations = xcalloc(count, sizeof *evaluations);
    SCOPED HeldMark *marks = xcalloc(count, sizeof *marks);
    TrialBatch batch = *setup;
    batch.evaluations = evaluations;
    batch.count = count;
    (works[0]->suspect ? pthread_rwlock_wrlock : pthread_rwlock_rdlock)(&run->device_use);
    double began = clock_now();
    for (size_t i = 0; i < count; i++) {
        const Work *work = works[i];
        const TargetItem *item = &work->item->info;
        JournalTrial trial = journal_trial_of(work);
        evaluations[i] = (Evaluation){item, work->item->reference, work->config, work->effort};
        marks[i] = work->kind == WORK_COMPARISON
                       ? (HeldMark){.lock = -1}
                       : in_flight_mark(item->group->journal_path, &trial);
    }
    bool ok = wait_continue(&batch.wait, error) && run->request->target->evaluate(&batch, error);
    bool split = ok && batch.failed_together && count > 1;
    for (size_t i = 0; i < count; i++) {
        if (split)
            trial_result_free(&evaluations[i].result);
        else if (ok)
            take_result(run, setup, works[i], &evaluations[i].result);
        in_flight_unmark(&marks[i]);
    }
    for (size_t i = 0; i < count; i++)
        works[i]->seconds += (clock_now() - began) / (double)count;
    pthread_rwlock_unlock(&run->device_use);
    size_t half = count / 2;
    return split ? evaluate(run, setup, works, half, error) &&
                       evaluate(run, setup, works + half, count - half, error)
                 : ok;
}

bool batch_run(TuneRun *run, const TrialBatch *setup, Work *works, size_t count, Error *error)
{
    SCOPED VECTOR(Work *) together = {0};
    for (Work *work = works; work < works + count; work++) {
        JournalTrial trial = journal_trial_of(work);
        work->suspect = work->kind != WORK_COMPARISON &&
                        in_flight_is_suspect(work->item->info.group->journal_path, &trial);
        if (!work->suspect)
            vector_push(&together, work);
        else if (!evaluate(run, setup, &work, 1, error))
            return false;
    }
    return !together.count || evaluate(run, setup, together.items, together.count, error);
}
