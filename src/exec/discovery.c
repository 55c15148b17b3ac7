#include "exec/discovery.h"

#include "base/clock.h"
#include "base/number.h"
#include "device/drivers.h"
#include "exec/process.h"

#include <math.h>
#include <string.h>

#define TIMEOUT_VARIABLE "TUNESCOPE_DRIVER_TIMEOUT"

enum { DEFAULT_DRIVER_SECONDS = 15 };

typedef struct {
    Discovery *result;
    Wait wait;
    double seconds;
    bool driver_died;
} Search;

// Oclgrind's wrapper, and a loader that ignores its variables, show every worker the same devices.
static bool is_listed(const DeviceList *devices, const Device *device)
{
    vector_each (other, devices)
        if (strcmp((*other)->platform, device->platform) == 0 &&
            strcmp((*other)->driver, device->driver) == 0 &&
            strcmp((*other)->name, device->name) == 0 &&
            (*other)->device_index == device->device_index)
            return true;
    return false;
}

static void add_problem(Discovery *discovery, const char *library, const char *problem)
{
    strings_printf(&discovery->problems, "%s %s: %s", library ? "the driver" : "the OpenCL",
                   library ? library : "loader", problem);
}

static void add_device(Discovery *discovery, const char *library, const cJSON *found)
{
    Error error;
    Device *device = device_parse_profile(json_string(found, "profile"), "a device", &error);
    if (!device) {
        add_problem(discovery, library, error.message);
        return;
    }
    device->index = (int)discovery->devices.count;
    device->icd = xstrdup(library);
    device->platform_index = (int)json_integer(found, "platform_index");
    device->device_index = (int)json_integer(found, "device_index");
    if (is_listed(&discovery->devices, device))
        device_free(device);
    else
        vector_push(&discovery->devices, device);
}

static void add_answer(Discovery *discovery, const char *library, const cJSON *answer)
{
    const cJSON *item;
    cJSON_ArrayForEach (item, json_get(answer, "devices"))
        add_device(discovery, library, item);
    cJSON_ArrayForEach (item, json_get(answer, "problems"))
        add_problem(discovery, library, cJSON_IsString(item) ? item->valuestring : "");
}

static bool collect(Search *search, Process *process, const char *library, double seconds,
                    Error *error)
{
    Message answer;
    Text output = {0};
    CallStatus status = process_await(process, seconds, &search->wait, &answer, &output, error);
    text_free(&output);
    if (status == CALL_ANSWERED) {
        add_answer(search->result, library, answer.body);
        message_free(&answer);
    } else if (status != CALL_FAILED) {
        if (status == CALL_TIMED_OUT)
            error_set(error, ERROR_DEVICE, "hangs: no answer within %.3g s (" TIMEOUT_VARIABLE ")",
                      search->seconds);
        add_problem(search->result, library, error->message);
        search->driver_died = true;
    }
    return status != CALL_FAILED;
}

// All at once, so that slow drivers share one deadline.
static bool ask_drivers(Search *search, char *const *libraries, size_t count, Error *error)
{
    Process **processes = xcalloc(count, sizeof *processes);
    bool ok = true;
    for (size_t i = 0; ok && i < count; i++) {
        Message request = message_request("list");
        json_add_string(request.body, "library", libraries[i]);
        processes[i] = process_start(libraries[i], error);
        ok = processes[i] != NULL;
        if (ok)
            process_send(processes[i], &request);
        message_free(&request);
    }
    double deadline = clock_now() + search->seconds;
    for (size_t i = 0; i < count; i++) {
        ok = ok &&
             collect(search, processes[i], libraries[i], fmax(deadline - clock_now(), 0.5), error);
        // It has nothing to tidy, and some drivers take long to unload.
        if (processes[i])
            process_kill(processes[i]);
        process_free(processes[i]);
    }
    free(processes);
    return ok;
}

// A loader may look where we don't, or not understand being given one library.
static bool ask_loader(Search *search, Error *error)
{
    Discovery *by_driver = search->result, plain = {0};
    search->result = &plain;
    bool ok = ask_drivers(search, (char *[]){NULL}, 1, error);
    if (plain.devices.count || !by_driver->problems.count) {
        discovery_free(by_driver);
        *by_driver = plain;
    } else {
        discovery_free(&plain);
    }
    search->result = by_driver;
    return ok;
}

bool discovery_run(Discovery *discovery, const Wait *wait, Error *error)
{
    *discovery = (Discovery){0};
    Search search = {discovery, *wait, DEFAULT_DRIVER_SECONDS};
    const char *timeout = getenv(TIMEOUT_VARIABLE);
    if (timeout && *timeout && !number_parse_duration(timeout, &search.seconds, error))
        return error_prefix(error, TIMEOUT_VARIABLE);
    Strings libraries = {0};
    drivers_find(&libraries, &discovery->problems);
    bool ok = ask_drivers(&search, libraries.items, libraries.count, error);
    strings_free(&libraries);
    return ok && (discovery->devices.count || search.driver_died || ask_loader(&search, error));
}

void discovery_free(Discovery *discovery)
{
    device_list_free(&discovery->devices);
    strings_free(&discovery->problems);
}
