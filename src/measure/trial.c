#include "measure/trial.h"

#include "base/clock.h"
#include "layer/spec.h"
#include "reference/clipping.h"
#include "worker/protocol_plan.h"

#include <fcntl.h>
#include <math.h>
#include <string.h>

// For the steps that runs only our own code, such as filling and comparing buffers.
enum { HOUSEKEEPING_SECONDS = 300, MOST_SAMPLING_SECONDS = 3 };

#define RELAUNCHED "the kernel, when launched again,"

static const char *const statuses[TRIAL_STATUS_COUNT] = {
    "ok", "build_failed", "launch_failed", "wrong", "crashed", "timeout", "refused",
};
const Names trial_status_names = NAMES("status", statuses);

typedef struct {
    Worker *worker;
    const Trial *trial;
    TrialResult *result;
    Error *error;
    Text log;
    Message answer; // the latest
    bool aborted;   // the error is set, and there is no result
} TrialRun;

typedef struct {
    const char *actor;   // of "crashed" and "didn't finish"
    TrialStatus failure; // when the handler fails
    double seconds;
    bool alone;
} TrialPhase;

static bool fail(TrialRun *run, TrialStatus status, char *reason)
{
    run->result->status = status;
    run->result->reason = reason;
    return false;
}

// A wrong kernel may have written anywhere.
static bool fail_as_wrong(TrialRun *run, char *reason)
{
    worker_discard_process(run->worker);
    return fail(run, TRIAL_WRONG, reason);
}

static bool fail_as_answered(TrialRun *run, TrialStatus status)
{
    char *reason = xstrdup(run->error->message);
    if (json_bool(run->answer.body, "faulted")) {
        worker_discard_process(run->worker);
        return fail(run, TRIAL_CRASHED, reason);
    }
    return json_bool(run->answer.body, "wrong") ? fail_as_wrong(run, reason)
                                                : fail(run, status, reason);
}

static bool ask(TrialRun *run, Message request, TrialPhase phase)
{
    message_free(&run->answer);
    CallStatus status = (phase.alone ? worker_call_alone : worker_call)(
        run->worker, &request, phase.seconds, &run->trial->wait, &run->answer, run->error);
    text_append(&run->log, json_string(run->answer.body, "log"));
    worker_take_output(run->worker, &run->log);
    run->aborted = status == CALL_FAILED;
    if (run->aborted)
        return false;
    run->result->killed = status == CALL_KILLED;
    if (status != CALL_ANSWERED)
        return fail(run, status == CALL_TIMED_OUT ? TRIAL_TIMEOUT : TRIAL_CRASHED,
                    xasprintf("%s %s", phase.actor, run->error->message));
    return wire_succeeded(run->answer.body, run->error) || fail_as_answered(run, phase.failure);
}

// A short timeout is meant to catch a kernel that hangs, not a compiler that is slow.
static double build_seconds(const Trial *trial)
{
    return fmax(trial->timeout, DEFAULT_TIMEOUT_SECONDS);
}

static bool build(TrialRun *run)
{
    Message request = message_request("build");
    cJSON_AddItemToObject(request.body, "plan", wire_from_plan(run->trial->plan));
    if (!ask(run, request,
             (TrialPhase){"the compiler", TRIAL_BUILD_FAILED, build_seconds(run->trial)}))
        return false;
    run->result->resources = cJSON_DetachItemFromObject(run->answer.body, "resources");
    return true;
}

static bool load(TrialRun *run)
{
    const Trial *trial = run->trial;
    Message request = message_request("load");
    cJSON_AddBoolToObject(request.body, "timed", trial->effort.samples > 0);
    if (trial->reference) {
        json_add_integer(request.body, "reference", trial->reference->id);
        if (trial->memory)
            memory_plan_send(trial->memory, &request);
        else
            json_add_owned(request.body, "layer", spec_format(trial->layer));
        request.descriptor = fcntl(trial->reference->descriptor, F_DUPFD_CLOEXEC, 0);
    }
    return ask(run, request,
               (TrialPhase){"filling the buffers", TRIAL_LAUNCH_FAILED, HOUSEKEEPING_SECONDS});
}

// Oclgrind prints its findings, each with a line that names the kernel, and after some falls
// silent.
static bool check_simulator_report(TrialRun *run, size_t log_start)
{
    const char *report = text_view(&run->log) + log_start;
    if (!device_is_simulated(worker_device(run->worker)) || !strstr(report, "\tKernel: "))
        return true;
    report += strspn(report, "\n");
    return fail_as_wrong(run,
                         xasprintf("Oclgrind reports: %.*s", (int)strcspn(report, "\n"), report));
}

// PoCL compiles again at a first launch. That must neither hold up the other workers, whose timing
// suspends it, nor count as the kernel's time, which the worker therefore watches itself.
static bool launch_beside_others(TrialRun *run)
{
    double timeout = run->trial->timeout;
    Message request = message_request("launch");
    cJSON_AddNumberToObject(request.body, "watched_seconds", timeout);
    if (!ask(run, request,
             (TrialPhase){"the kernel", TRIAL_LAUNCH_FAILED, timeout + build_seconds(run->trial)}))
        return false;
    if (!json_bool(run->answer.body, "late"))
        return true;
    worker_discard_process(run->worker);
    return fail(run, TRIAL_TIMEOUT, xasprintf("the kernel didn't finish within %.3g s", timeout));
}

static bool launch(TrialRun *run, bool repeated)
{
    bool on_cpu = worker_device(run->worker)->type == DEVICE_CPU;
    if (on_cpu && !repeated)
        return launch_beside_others(run);
    size_t log_start = run->log.length;
    return ask(run, message_request("launch"),
               (TrialPhase){repeated ? RELAUNCHED : "the kernel", TRIAL_LAUNCH_FAILED,
                            run->trial->timeout, !on_cpu}) &&
           check_simulator_report(run, log_start);
}

static bool check(TrialRun *run, bool repeated)
{
    if (!run->trial->reference)
        return true;
    Message request = message_request("check");
    cJSON_AddBoolToObject(request.body, "repeated", repeated);
    bool ok =
        ask(run, request,
            (TrialPhase){"reading the kernel's output", TRIAL_LAUNCH_FAILED, HOUSEKEEPING_SECONDS});
    run->result->worst_error =
        fmax(run->result->worst_error, json_number(run->answer.body, "worst_error"));
    return ok;
}

static bool measure(TrialRun *run)
{
    const Trial *trial = run->trial;
    double most_seconds = trial->effort.seconds + fmin(trial->timeout, MOST_SAMPLING_SECONDS);
    Message request = message_request("time");
    cJSON_AddItemToObject(request.body, "effort", wire_from_effort(&trial->effort));
    cJSON_AddNumberToObject(request.body, "most_seconds", most_seconds);
    // The last sample may start as sampling ends, and the launch to be checked follows it.
    if (!ask(
            run, request,
            (TrialPhase){RELAUNCHED, TRIAL_LAUNCH_FAILED, most_seconds + 2 * trial->timeout, true}))
        return false;
    Timing *timing = &run->result->timing;
    if (!wire_to_timing(run->answer.body, timing, run->error)) {
        worker_discard_process(run->worker);
        return fail(run, TRIAL_CRASHED, xstrdup(run->error->message));
    }
    return timing->gave_up || check(run, true);
}

static bool verify(TrialRun *run)
{
    if (run->trial->only_loads)
        return load(run);
    bool ok = true;
    for (int set = 0, more = true; ok && more && set <= MAX_EXTRA_DATA_SETS; set++) {
        ok = load(run);
        more = json_bool(run->answer.body, "more_data");
        ok = ok && launch(run, false) && check(run, false);
    }
    // Untimed kernels are launched twice too, since a second launch finds the first one's scratch.
    return ok && (run->trial->effort.samples || !run->trial->plan->scratch_bytes.count ||
                  (launch(run, true) && check(run, true)));
}

static bool clocked(bool (*stage)(TrialRun *run), TrialRun *run, double *seconds)
{
    double start = clock_now();
    bool ok = stage(run);
    *seconds = clock_now() - start;
    return ok;
}

static bool run_phases_once(Worker *worker, const Trial *trial, bool runs, TrialResult *result,
                            Error *error)
{
    *result = (TrialResult){0};
    worker_discard_dead_process(worker);
    TrialRun run = {worker, trial, result, error, .answer = {.descriptor = -1}};
    if (clocked(build, &run, &result->build_seconds) && runs &&
        clocked(verify, &run, &result->verify_seconds) && trial->effort.samples)
        clocked(measure, &run, &result->timing_seconds);
    if (result->status != TRIAL_OK)
        result->timing = (Timing){0};
    result->log = text_take(&run.log);
    message_free(&run.answer);
    if (run.aborted)
        trial_result_free(result);
    return !run.aborted;
}

// What stops this program may stop the worker too, in the middle of a sample or of a launch that it
// watches. The trial then tells nothing of the kernel's speed, and is repeated.
static bool run_phases(Worker *worker, const Trial *trial, bool runs, TrialResult *result,
                       Error *error)
{
    enum { MOST_REPEATS = 3 };
    for (int repeats = 0;; repeats++) {
        double stopped = clock_stopped_seconds();
        if (!run_phases_once(worker, trial, runs, result, error))
            return false;
        bool is_timed = result->timing.sample_count || result->status == TRIAL_TIMEOUT;
        if (!is_timed || clock_stopped_seconds() == stopped || repeats == MOST_REPEATS)
            return true;
        trial_result_free(result);
    }
}

bool trial_run(Worker *worker, const Trial *trial, TrialResult *result, Error *error)
{
    if (trial->reference || !trial->layer)
        return run_phases(worker, trial, true, result, error);
    Trial with_reference = *trial;
    SharedReference *reference =
        shared_reference_new(trial->layer, REFERENCE_DEFAULT_SEED, &trial->wait, error);
    with_reference.reference = reference;
    bool ok = reference && run_phases(worker, &with_reference, true, result, error);
    shared_reference_free(reference);
    return ok;
}

bool trial_build(Worker *worker, const Trial *trial, TrialResult *result, Error *error)
{
    return run_phases(worker, trial, false, result, error);
}

void trial_result_free(TrialResult *result)
{
    free(result->reason);
    free(result->log);
    cJSON_Delete(result->resources);
    *result = (TrialResult){0};
}
