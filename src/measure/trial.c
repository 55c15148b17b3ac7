#include "measure/trial.h"

#include "base/clock.h"
#include "layer/spec.h"
#include "reference/clipping.h"
#include "worker/protocol.h"

#include <fcntl.h>
#include <math.h>
#include <string.h>

// For the steps that run only our own code, such as filling and comparing buffers.
enum { HOUSEKEEPING_SECONDS = 300, MOST_SAMPLING_SECONDS = 3 };

#define RELAUNCHED "the kernel, when launched again,"

static const char *const statuses[TRIAL_STATUS_COUNT] = {
    "ok", "build_failed", "launch_failed", "wrong", "crashed", "timeout",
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
} Attempt;

typedef struct {
    const char *subject; // of "crashed" and "didn't finish"
    TrialStatus failure; // when the handler fails
    double seconds;
    bool alone;
} Phase;

static bool fail(Attempt *attempt, TrialStatus status, char *reason)
{
    attempt->result->status = status;
    attempt->result->reason = reason;
    return false;
}

// A wrong kernel may have written anywhere.
static bool fail_as_wrong(Attempt *attempt, char *reason)
{
    worker_discard_process(attempt->worker);
    return fail(attempt, TRIAL_WRONG, reason);
}

static bool fail_as_answered(Attempt *attempt, TrialStatus status)
{
    char *reason = xstrdup(attempt->error->message);
    if (json_bool(attempt->answer.body, "faulted")) {
        worker_discard_process(attempt->worker);
        return fail(attempt, TRIAL_CRASHED, reason);
    }
    return json_bool(attempt->answer.body, "wrong") ? fail_as_wrong(attempt, reason)
                                                    : fail(attempt, status, reason);
}

static bool ask(Attempt *attempt, Message request, Phase phase)
{
    message_free(&attempt->answer);
    CallStatus status = (phase.alone ? worker_call_alone : worker_call)(
        attempt->worker, &request, phase.seconds, &attempt->trial->wait, &attempt->answer,
        attempt->error);
    text_append(&attempt->log, json_string(attempt->answer.body, "log"));
    worker_take_output(attempt->worker, &attempt->log);
    attempt->aborted = status == CALL_FAILED;
    if (attempt->aborted)
        return false;
    attempt->result->killed = status == CALL_KILLED;
    if (status != CALL_ANSWERED)
        return fail(attempt, status == CALL_TIMED_OUT ? TRIAL_TIMEOUT : TRIAL_CRASHED,
                    xasprintf("%s %s", phase.subject, attempt->error->message));
    return wire_succeeded(attempt->answer.body, attempt->error) ||
           fail_as_answered(attempt, phase.failure);
}

// A short timeout is meant to catch a kernel that hangs, not a compiler that is slow.
static double build_seconds(const Trial *trial)
{
    return fmax(trial->timeout, DEFAULT_TIMEOUT_SECONDS);
}

static bool build(Attempt *attempt)
{
    Message request = message_request("build");
    cJSON_AddItemToObject(request.body, "plan", wire_from_plan(attempt->trial->plan));
    if (!ask(attempt, request,
             (Phase){"the compiler", TRIAL_BUILD_FAILED, build_seconds(attempt->trial)}))
        return false;
    attempt->result->resources = cJSON_DetachItemFromObject(attempt->answer.body, "resources");
    return true;
}

static bool load(Attempt *attempt)
{
    const Trial *trial = attempt->trial;
    Message request = message_request("load");
    cJSON_AddBoolToObject(request.body, "timed", trial->effort.samples > 0);
    if (trial->problem) {
        json_add_integer(request.body, "problem", trial->problem->id);
        json_add_owned(request.body, "layer", spec_format(trial->layer));
        request.descriptor = fcntl(trial->problem->descriptor, F_DUPFD_CLOEXEC, 0);
    }
    return ask(attempt, request,
               (Phase){"filling the buffers", TRIAL_LAUNCH_FAILED, HOUSEKEEPING_SECONDS});
}

// Oclgrind prints its findings, each with a line that names the kernel, and after some falls
// silent.
static bool check_simulator_report(Attempt *attempt, size_t log_start)
{
    const char *report = text_view(&attempt->log) + log_start;
    if (!device_is_simulated(worker_device(attempt->worker)) || !strstr(report, "\tKernel: "))
        return true;
    report += strspn(report, "\n");
    return fail_as_wrong(attempt,
                         xasprintf("Oclgrind reports: %.*s", (int)strcspn(report, "\n"), report));
}

// PoCL compiles again at a first launch. That must neither hold up the other workers, whose timing
// suspends it, nor count as the kernel's time, which the worker therefore watches itself.
static bool launch_beside_others(Attempt *attempt)
{
    double timeout = attempt->trial->timeout;
    Message request = message_request("launch");
    cJSON_AddNumberToObject(request.body, "watched_seconds", timeout);
    if (!ask(attempt, request,
             (Phase){"the kernel", TRIAL_LAUNCH_FAILED, timeout + build_seconds(attempt->trial)}))
        return false;
    if (!json_bool(attempt->answer.body, "late"))
        return true;
    worker_discard_process(attempt->worker);
    return fail(attempt, TRIAL_TIMEOUT,
                xasprintf("the kernel didn't finish within %.3g s", timeout));
}

static bool launch(Attempt *attempt, bool repeated)
{
    bool on_cpu = worker_device(attempt->worker)->type == DEVICE_CPU;
    if (on_cpu && !repeated)
        return launch_beside_others(attempt);
    size_t log_start = attempt->log.length;
    return ask(attempt, message_request("launch"),
               (Phase){repeated ? RELAUNCHED : "the kernel", TRIAL_LAUNCH_FAILED,
                       attempt->trial->timeout, !on_cpu}) &&
           check_simulator_report(attempt, log_start);
}

static bool check(Attempt *attempt, bool repeated)
{
    if (!attempt->trial->problem)
        return true;
    Message request = message_request("check");
    cJSON_AddBoolToObject(request.body, "repeated", repeated);
    bool ok =
        ask(attempt, request,
            (Phase){"reading the kernel's output", TRIAL_LAUNCH_FAILED, HOUSEKEEPING_SECONDS});
    attempt->result->worst_error =
        fmax(attempt->result->worst_error, json_number(attempt->answer.body, "worst_error"));
    return ok;
}

static bool measure(Attempt *attempt)
{
    const Trial *trial = attempt->trial;
    double most_seconds = trial->effort.seconds + fmin(trial->timeout, MOST_SAMPLING_SECONDS);
    Message request = message_request("time");
    cJSON_AddItemToObject(request.body, "effort", wire_from_effort(&trial->effort));
    cJSON_AddNumberToObject(request.body, "most_seconds", most_seconds);
    // The last sample may start as sampling ends, and the launch to be checked follows it.
    if (!ask(attempt, request,
             (Phase){RELAUNCHED, TRIAL_LAUNCH_FAILED, most_seconds + 2 * trial->timeout, true}))
        return false;
    Timing *timing = &attempt->result->timing;
    if (!wire_to_timing(attempt->answer.body, timing, attempt->error)) {
        worker_discard_process(attempt->worker);
        return fail(attempt, TRIAL_CRASHED, xstrdup(attempt->error->message));
    }
    return timing->gave_up || check(attempt, true);
}

static bool verify(Attempt *attempt)
{
    bool ok = true;
    for (int set = 0, more = true; ok && more && set <= MAX_EXTRA_DATA_SETS; set++) {
        ok = load(attempt);
        more = json_bool(attempt->answer.body, "more_data");
        ok = ok && launch(attempt, false) && check(attempt, false);
    }
    // Untimed kernels are launched twice too, since a second launch finds the first one's scratch.
    return ok && (attempt->trial->effort.samples || !attempt->trial->plan->scratch_bytes.count ||
                  (launch(attempt, true) && check(attempt, true)));
}

static bool clocked(bool (*stage)(Attempt *attempt), Attempt *attempt, double *seconds)
{
    double start = clock_now();
    bool ok = stage(attempt);
    *seconds = clock_now() - start;
    return ok;
}

static bool attempt_trial(Worker *worker, const Trial *trial, bool run, TrialResult *result,
                          Error *error)
{
    *result = (TrialResult){0};
    worker_discard_dead_process(worker);
    Attempt attempt = {worker, trial, result, error, .answer = {.descriptor = -1}};
    if (clocked(build, &attempt, &result->build_seconds) && run &&
        clocked(verify, &attempt, &result->verify_seconds) && trial->effort.samples)
        clocked(measure, &attempt, &result->timing_seconds);
    if (result->status != TRIAL_OK)
        result->timing = (Timing){0};
    result->log = xstrdup(text_view(&attempt.log));
    text_free(&attempt.log);
    message_free(&attempt.answer);
    if (attempt.aborted)
        trial_result_free(result);
    return !attempt.aborted;
}

bool trial_run(Worker *worker, const Trial *trial, TrialResult *result, Error *error)
{
    if (trial->problem || !trial->layer)
        return attempt_trial(worker, trial, true, result, error);
    Trial with_reference = *trial;
    SharedReference *reference =
        shared_reference_new(trial->layer, REFERENCE_DEFAULT_SEED, &trial->wait, error);
    with_reference.problem = reference;
    bool ok = reference && attempt_trial(worker, &with_reference, true, result, error);
    shared_reference_free(reference);
    return ok;
}

bool trial_build(Worker *worker, const Trial *trial, TrialResult *result, Error *error)
{
    return attempt_trial(worker, trial, false, result, error);
}

void trial_result_free(TrialResult *result)
{
    free(result->reason);
    free(result->log);
    cJSON_Delete(result->resources);
    *result = (TrialResult){0};
}
