#include "worker/discovery.h"

#include "base/clock.h"
#include "base/number.h"
#include "worker/pool.h"
#include "worker/process.h"
#include "worker/protocol.h"

#include <math.h>
#include <string.h>

#define TIMEOUT_VARIABLE "TUNESCOPE_DRIVER_TIMEOUT"

enum { DEFAULT_DRIVER_SECONDS = 15 };

typedef struct {
    Discovery *result;
    Wait wait;
    double seconds;
    bool driver_died;
} DriverQuery;

// Oclgrind's wrapper, and a loader that ignores its variables, show every worker the same devices.
static bool is_listed(const DeviceList *devices, const Device *device)
{
    vector_each (other, devices)
        if (strcmp((*other)->platform, device->platform) == 0 &&
            strcmp((*other)->driver, device->driver) == 0 &&
            strcmp((*other)->name, device->name) == 0 &&
            (*other)->platform_index == device->platform_index &&
            (*other)->device_index == device->device_index)
            return true;
    return false;
}

static void add_problem(Discovery *discovery, const char *library, DriverFault fault,
                        const char *message, const char *log)
{
    driver_problems_add(&discovery->problems, fault, "%s %s: %s",
                        library ? "the driver" : "the OpenCL", library ? library : "loader",
                        message);
    vector_last(&discovery->problems)->log = xstrdup(log);
}

static void add_answer(Discovery *discovery, const char *library, const cJSON *answer,
                       const char *log)
{
    SCOPED_WITH(device_list_free) DeviceList devices = {0};
    SCOPED_WITH(driver_problems_free) DriverProblems problems = {0};
    wire_to_devices(answer, &devices, &problems);
    vector_each (device, &devices) {
        if (is_listed(&discovery->devices, *device))
            continue;
        (*device)->index = (int)discovery->devices.count;
        (*device)->icd = xstrdup(library);
        vector_push(&discovery->devices, *device);
        *device = NULL;
    }
    vector_each (problem, &problems)
        add_problem(discovery, problem->fault == DRIVER_NO_LOADER ? NULL : library, problem->fault,
                    problem->message, log);
}

static bool collect(DriverQuery *query, Process *process, const char *library, double seconds,
                    Error *error)
{
    Message answer;
    SCOPED Text output = {0};
    CallStatus status = process_call(process, NULL, seconds, &query->wait, &answer, &output, error);
    if (status == CALL_ANSWERED) {
        add_answer(query->result, library, answer.body, output.data);
        message_free(&answer);
    } else if (status != CALL_FAILED) {
        if (status == CALL_TIMED_OUT)
            error_set(error, ERROR_DEVICE, "hangs: no answer within %.3g s (" TIMEOUT_VARIABLE ")",
                      query->seconds);
        add_problem(query->result, library,
                    status == CALL_TIMED_OUT ? DRIVER_HANGS : DRIVER_CRASHED, error->message,
                    output.data);
        query->driver_died = true;
    }
    return status != CALL_FAILED;
}

// All at once, so that slow drivers share one deadline.
static bool ask_drivers(DriverQuery *query, char *const *libraries, size_t count, Error *error)
{
    SCOPED Process **processes = xcalloc(count, sizeof *processes);
    bool ok = true;
    for (size_t i = 0; ok && i < count; i++) {
        SCOPED_WITH(message_free) Message request = message_request("list");
        json_add_string(request.body, "library", libraries[i]);
        processes[i] = process_start(libraries[i], error);
        ok = processes[i] != NULL;
        if (ok)
            process_send(processes[i], &request);
    }
    double deadline = clock_now() + query->seconds;
    for (size_t i = 0; i < count; i++) {
        ok = ok &&
             collect(query, processes[i], libraries[i], fmax(deadline - clock_now(), 0.5), error);
        // It has nothing to tidy, and some drivers take long to unload.
        if (processes[i])
            process_kill(processes[i]);
        process_free(processes[i]);
    }
    return ok;
}

// A loader may look where we don't, or not understand being given one library.
static bool ask_loader(DriverQuery *query, Error *error)
{
    Discovery *by_driver = query->result, plain = {by_driver->loader};
    query->result = &plain;
    bool ok = ask_drivers(query, (char *[]){NULL}, 1, error);
    if (plain.devices.count || !by_driver->problems.count) {
        discovery_free(by_driver);
        *by_driver = plain;
    } else {
        discovery_free(&plain);
    }
    query->result = by_driver;
    return ok;
}

bool discovery_run(Discovery *discovery, const Wait *wait, Error *error)
{
    *discovery = (Discovery){0};
    DriverQuery query = {discovery, *wait, DEFAULT_DRIVER_SECONDS};
    const char *timeout = getenv(TIMEOUT_VARIABLE);
    if (timeout && *timeout && !number_parse_duration(timeout, &query.seconds, error))
        return error_prefix(error, TIMEOUT_VARIABLE);
    if (!worker_check_environment(error))
        return false;
    discovery->loader = drivers_open_loader(error);
    if (!discovery->loader) {
        add_problem(discovery, NULL, DRIVER_NO_LOADER, error->message, NULL);
        return true;
    }
    SCOPED_STRINGS Strings libraries = {0};
    drivers_find(&libraries, &discovery->problems);
    bool ok = ask_drivers(&query, libraries.items, libraries.count, error);
    return ok && (discovery->devices.count || query.driver_died || ask_loader(&query, error));
}

void discovery_free(Discovery *discovery)
{
    device_list_free(&discovery->devices);
    driver_problems_free(&discovery->problems);
}
