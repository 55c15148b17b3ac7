#include "worker/worker.h"

#include "base/file.h"
#include "base/number.h"
#include "worker/process.h"
#include "worker/protocol.h"

#define MOST_KEPT_BYTES ((int64_t)(2048 * MEBIBYTE))
#define MOST_KEPT_HOST_BYTES ((int64_t)(512 * MEBIBYTE))

enum { OPEN_SECONDS = 120 };

struct Worker {
    const Device *device;
    int64_t memory_budget;
    Process *process; // NULL until it is needed
    char *hardware;   // the name of its device lock
    Text output;
};

Worker *worker_new(const Device *device, size_t pool_size)
{
    Worker *worker = xcalloc(1, sizeof *worker);
    worker->device = device;
    worker->memory_budget =
        min_i64(device->global_memory_bytes / 3 / (int64_t)pool_size,
                device->type == DEVICE_CPU ? MOST_KEPT_HOST_BYTES : MOST_KEPT_BYTES);
    return worker;
}

void worker_free(Worker *worker)
{
    if (!worker)
        return;
    worker_end_process(worker);
    free(worker->hardware);
    text_free(&worker->output);
    free(worker);
}

const Device *worker_device(const Worker *worker)
{
    return worker->device;
}

void worker_take_output(Worker *worker, Text *log)
{
    text_append(log, text_view(&worker->output));
    text_clear(&worker->output);
}

void worker_end_process(Worker *worker)
{
    process_free(worker->process);
    worker->process = NULL;
}

void worker_discard_process(Worker *worker)
{
    if (worker->process)
        process_kill(worker->process);
    worker_end_process(worker);
}

void worker_discard_dead_process(Worker *worker)
{
    if (worker->process && process_has_died(worker->process))
        worker_discard_process(worker);
}

static CallStatus exchange(Worker *worker, const Message *request, double seconds, const Wait *wait,
                           Message *answer, Error *error)
{
    CallStatus status =
        process_call(worker->process, request, seconds, wait, answer, &worker->output, error);
    if (status != CALL_ANSWERED)
        worker_discard_process(worker);
    return status;
}

static bool open_device(Worker *worker, const Wait *wait, Error *error)
{
    SCOPED_WITH(message_free) Message request = message_request("open");
    SCOPED_WITH(message_free) Message answer = {.descriptor = -1};
    json_add_string(request.body, "name", worker->device->name);
    cJSON_AddBoolToObject(request.body, "cpu", worker->device->type == DEVICE_CPU);
    json_add_integer(request.body, "platform_index", worker->device->platform_index);
    json_add_integer(request.body, "device_index", worker->device->device_index);
    json_add_integer(request.body, "memory_budget", worker->memory_budget);
    CallStatus status = exchange(worker, &request, OPEN_SECONDS, wait, &answer, error);
    if (status != CALL_ANSWERED)
        return status == CALL_FAILED ? false : error_prefix(error, "its driver");
    free(worker->hardware);
    worker->hardware = xstrdup(json_string(answer.body, "hardware"));
    return wire_succeeded(answer.body, error);
}

static bool ensure_process(Worker *worker, const Wait *wait, Error *error)
{
    if (worker->process)
        return true;
    if (!wait_continue(wait, error))
        return false;
    worker->process = process_start(worker->device->icd, error);
    if (!worker->process)
        return false;
    if (open_device(worker, wait, error))
        return true;
    worker_discard_process(worker);
    if (error->code == ERROR_DEVICE)
        error_prefix(error, "the device '%s' is lost or can't be opened", worker->device->name);
    return false;
}

CallStatus worker_call(Worker *worker, Message *request, double seconds, const Wait *wait,
                       Message *answer, Error *error)
{
    CallStatus status = CALL_FAILED;
    if (ensure_process(worker, wait, error))
        status = exchange(worker, request, seconds, wait, answer, error);
    message_free(request);
    return status;
}

DeviceLock *worker_lock_device(Worker *worker, const Wait *wait, Error *error)
{
    return ensure_process(worker, wait, error)
               ? device_lock_enter(worker->hardware, true, wait, error)
               : NULL;
}

CallStatus worker_call_alone(Worker *worker, Message *request, double seconds, const Wait *wait,
                             Message *answer, Error *error)
{
    // A simulator's time isn't worth protecting.
    if (device_is_simulated(worker->device))
        return worker_call(worker, request, seconds, wait, answer, error);
    DeviceLock *device_lock = worker_lock_device(worker, wait, error);
    if (!device_lock) {
        message_free(request);
        return CALL_FAILED;
    }
    bool shares_cores = worker->device->type == DEVICE_CPU;
    if (shares_cores)
        process_run_alone(worker->process);
    CallStatus status = worker_call(worker, request, seconds, wait, answer, error);
    if (shares_cores)
        process_run_alone(NULL);
    device_lock_leave(device_lock);
    return status;
}
