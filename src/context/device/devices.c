#include "context/device/devices.h"

#include "base/file.h"
#include "base/number.h"
#include "device/clinfo.h"

#include <signal.h>
#include <string.h>
#include <strings.h>
#include <sys/signalfd.h>
#include <unistd.h>

size_t devices_count_here(const Context *context)
{
    size_t count = 0;
    vector_each (device, &context->devices)
        count += !(*device)->profile_path;
    return count;
}

void devices_adopt(Context *context, Discovery *discovery)
{
    if (!devices_count_here(context)) {
        vector_each (profile, &context->devices)
            vector_push(&discovery->devices, *profile);
        vector_free(&context->devices);
        driver_problems_free(&context->driver_problems);
        context->devices = discovery->devices;
        context->driver_problems = discovery->problems;
        *discovery = (Discovery){0};
    }
    context->devices_listed = true;
    discovery_free(discovery);
}

bool devices_fail_empty(const DriverProblems *problems, Error *error)
{
    SCOPED Text causes = {0};
    vector_each (problem, problems) {
        text_separate(&causes, "; ");
        text_append(&causes, problem->message);
    }
    if (!problems->count)
        text_printf(&causes, "%s has no driver", drivers_place());
    bool no_loader = problems->count && problems->items[0].fault == DRIVER_NO_LOADER;
    return error_set(
        error, ERROR_DEVICE,
        "no OpenCL device was found: %.1500s. %s. Without a device, --device PROFILE.json "
        "still explains choices",
        text_view(&causes), no_loader ? drivers_loader_advice : drivers_advice);
}

// The main loop can't see Ctrl-C while a wait blocks it. The signal is blocked and watched for
// by the wait, and reaches its handler afterwards.
static Wait block_signals(const Context *context, sigset_t *previous)
{
    if (!context->watches_signals)
        return (Wait){0};
    sigset_t watched;
    sigemptyset(&watched);
    sigaddset(&watched, SIGINT);
    sigaddset(&watched, SIGTERM);
    pthread_sigmask(SIG_BLOCK, &watched, previous);
    return (Wait){.abort_descriptor = signalfd(-1, &watched, SFD_CLOEXEC)};
}

static void unblock_signals(const Wait *wait, const sigset_t *previous)
{
    if (!wait->abort_descriptor)
        return;
    close(wait->abort_descriptor);
    pthread_sigmask(SIG_SETMASK, previous, NULL);
}

static bool require_devices(Context *context, Error *error)
{
    if (!context->devices_listed) {
        Discovery discovery;
        sigset_t previous;
        Wait wait = block_signals(context, &previous);
        bool ok = discovery_run(&discovery, &wait, error);
        unblock_signals(&wait, &previous);
        if (!ok) {
            discovery_free(&discovery);
            return false;
        }
        devices_adopt(context, &discovery);
    }
    return devices_count_here(context) || devices_fail_empty(&context->driver_problems, error);
}

static bool same_content(const Device *a, const Device *b)
{
    SCOPED_JSON cJSON *first = device_to_json(a), *second = device_to_json(b);
    return cJSON_Compare(first, second, true);
}

// Read each time, so that an edited profile takes effect.
static const Device *open_profile(Context *context, const char *path, Error *error)
{
    Device *profile = device_load_profile(path, error);
    if (!profile)
        return NULL;
    vector_each (known, &context->devices) {
        if ((*known)->profile_path && strcmp((*known)->profile_path, path) == 0 &&
            same_content(*known, profile)) {
            device_free(profile);
            return *known;
        }
    }
    vector_push(&context->devices, profile);
    return profile;
}

static const Device *fail_with_choices(const Context *context, Error *error)
{
    SCOPED Text message = {0};
    text_printf(&message, "%s; the devices are", error->message);
    for (size_t i = 0; i < devices_count_here(context); i++)
        text_printf(&message, "%s %zu '%s' (%s)", i ? "," : "", i, context->devices.items[i]->name,
                    context->devices.items[i]->platform);
    vector_each (problem, &context->driver_problems)
        text_printf(&message, "; %s", problem->message);
    error_set(error, ERROR_USAGE, "%s", message.data);
    return NULL;
}

// From the closest kind of match to the loosest.
typedef enum { MATCH_NAME, MATCH_TYPE, MATCH_PART, MATCH_DRIVER, MATCH_COUNT } NameMatch;

static bool matches(const Device *device, const char *name, NameMatch match)
{
    switch (match) {
    case MATCH_NAME:
        return strcasecmp(device->name, name) == 0;
    case MATCH_TYPE:
        return !device->profile_path && names_find(&device_type_names, name) == (int)device->type;
    case MATCH_PART:
        return strcasestr(device->name, name);
    default:
        return strcasestr(device->platform, name) || strcasestr(device->version, name);
    }
}

static const Device *find_by_name(const Context *context, const char *name, Error *error)
{
    const Device *found = NULL;
    for (NameMatch match = 0; *name && !found && match < MATCH_COUNT; match++) {
        vector_each (device, &context->devices) {
            if (!matches(*device, name, match) || (found && (*device)->profile_path))
                continue;
            if (found && match != MATCH_TYPE && strcmp(found->name, (*device)->name) != 0) {
                error_set(error, ERROR_USAGE, "'%s' fits several devices, so give a number", name);
                return fail_with_choices(context, error);
            }
            found = found ? found : *device;
        }
    }
    if (found)
        return found;
    error_set(error, ERROR_USAGE, "no device is named '%s', and there is no such profile", name);
    return fail_with_choices(context, error);
}

// "FILE#N"
static bool names_listed_device(const char *name)
{
    char *file = device_profile_file(name);
    bool is_part = strcmp(file, name) != 0;
    free(file);
    return is_part;
}

const Device *context_find_device(Context *context, const char *name, Error *error)
{
    if (!name)
        return context_device(context, error);
    if (text_starts_with(name, BUNDLED_PROFILE_PREFIX))
        return open_profile(context, name, error);
    int64_t index;
    bool is_index = number_parse_integer(name, INT32_MIN, INT32_MAX, &index, error);
    if (!is_index && (text_ends_with(name, ".json") || (strpbrk(name, "./") && file_exists(name)) ||
                      names_listed_device(name)))
        return open_profile(context, name, error);
    if (!require_devices(context, error))
        return NULL;
    if (is_index && index >= 0 && (size_t)index < devices_count_here(context))
        return context->devices.items[index];
    // "4090" is a part of a name rather than a place in the list.
    if (is_index && index < 100) {
        error_set(error, ERROR_USAGE, "there is no device %s", name);
        return fail_with_choices(context, error);
    }
    const Device *device = find_by_name(context, name, error);
    return device || !file_exists(name) ? device : open_profile(context, name, error);
}

static const Device *default_device(Context *context, Error *error)
{
    if (!require_devices(context, error))
        return NULL;
    sigset_t previous;
    Wait wait = block_signals(context, &previous);
    const Device *device = default_device_choose(&context->devices, &wait, error);
    unblock_signals(&wait, &previous);
    return device;
}

void context_use_device(Context *context, const Device *device)
{
    context->device = device;
    free(context->requested_device);
    context->requested_device = NULL;
}

void context_request_device(Context *context, const char *name)
{
    context_use_device(context, NULL);
    context->requested_device = xstrdup(name);
}

const Device *context_device(Context *context, Error *error)
{
    if (context->device && !context->requested_device)
        return context->device;
    const Device *device = context->requested_device
                               ? context_find_device(context, context->requested_device, error)
                               : default_device(context, error);
    if (device)
        context_use_device(context, device);
    return device;
}

const Device *context_real_device(Context *context, Error *error)
{
    const Device *device = context_device(context, error);
    if (!device || !device->profile_path)
        return device;
    error_set(error, ERROR_DEVICE,
              "%s is a profile: it describes a device, so it can explain choices but can't run "
              "kernels. Choose one of `devices` to run them",
              device->profile_path);
    return NULL;
}

bool devices_is_profile(const char *path)
{
    if (names_listed_device(path))
        return true;
    // Looking into a pipe would empty it.
    if (file_is_stream(path))
        return false;
    SCOPED char *text = file_read_text(path, MEBIBYTE, IGNORE_ERROR);
    // One that lacks a field, or doesn't parse, should still get a profile's error.
    return text && (clinfo_recognises(text) || strcasestr(text, "\"compute_units\"") ||
                    strcasestr(text, "\"max_work_group_size\""));
}

size_t devices_count_kernels(const Catalog *catalog, const Device *device)
{
    size_t count = 0;
    vector_each (kernel, &catalog->kernels)
        count += kernel_suits_device(*kernel, device);
    return count;
}
