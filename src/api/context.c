// Contexts: their settings, and which cl_device_id their device is.
#include "api/internal.h"

#include "context/caches.h"
#include "device/query.h"
#include "model/settings.h"

#include <string.h>

enum { MOST_PLATFORMS = 64 };

tunescope_context *tunescope_context_new(void)
{
    tunescope_context *context = xmalloc(sizeof *context);
    *context = (tunescope_context){context_new(), 1};
    return context;
}

void tunescope_context_free(tunescope_context *context)
{
    if (!context || --context->references)
        return;
    context_free(context->core);
    strings_free(&context->notes);
    free(context);
}

void tunescope_set_progress(tunescope_context *context, tunescope_progress_callback *callback,
                            void *user_data)
{
    if (!context)
        return;
    context->callback = callback;
    context->user_data = user_data;
}

const char *tunescope_note(const tunescope_context *context, size_t index)
{
    return context && index < context->notes.count ? context->notes.items[index] : NULL;
}

// The core's parsers blame a file, but here the text is an argument.
static bool as_usage(bool ok, Error *error)
{
    if (!ok)
        error->code = ERROR_USAGE;
    return ok;
}

static bool set_patterns(Context *core, Strings *list, const char *pattern, Error *error)
{
    if (!pattern) {
        strings_free(list);
        return true;
    }
    const Catalog *catalog = context_catalog(core, error);
    if (!catalog || !as_usage(catalog_check_pattern(catalog, pattern, error), error))
        return false;
    strings_add(list, pattern);
    return true;
}

static bool set_kernel_folders(Context *core, const char *folder, Error *error)
{
    Strings folders = folder ? strings_copy(&core->kernel_folders) : (Strings){0};
    if (folder && !strings_contain(&folders, folder))
        strings_add(&folders, folder);
    bool ok = context_reload_catalog(core, &folders, error);
    strings_free(&folders);
    return ok;
}

static bool set_for_models(Context *core, const char *name, const char *value, Error *error)
{
    NetworkSettings changed = network_settings_copy(&core->model_settings);
    bool ok = as_usage(network_settings_change(&changed, name, value, error), error);
    strings_free(ok ? &core->model_settings.shapes : &changed.shapes);
    if (ok)
        core->model_settings = changed;
    return ok;
}

static bool set_device(Context *core, const char *name, Error *error)
{
    const Device *device = context_find_device(core, name, error);
    if (device)
        core->device = device;
    return device;
}

// Leaves `*position` alone after a failure.
static bool choose(const Names *names, const char *value, int *position, Error *error)
{
    int found = names_require(names, value, error);
    if (found >= 0)
        *position = found;
    return as_usage(found >= 0, error);
}

// The lists come first.
typedef enum {
    SETTING_FORCE,
    SETTING_DENY,
    SETTING_KERNELS,
    SETTING_DEVICE,
    SETTING_CACHE,
    SETTING_MODE,
    SETTING_OFFLINE,
    SETTING_CATALOG,
} ApiSetting;

static const char *const setting_names[] = {"force", "deny",  "kernels", "device",
                                            "cache", "mode",  "offline", "catalog",
                                            "batch", "shape", "type"};

typedef struct {
    Context *core;
    const char *name, *value;
} SettingChange;

static bool change_setting(void *state, Task *task, Error *error)
{
    (void)task;
    static const char *const states[] = {"on", "off"};
    const SettingChange *change = state;
    Context *core = change->core;
    const char *value = change->value;
    int setting = names_require(&(Names)NAMES("setting", setting_names), change->name, error);
    if (setting < 0)
        return as_usage(false, error);
    if (value ? !*value : setting > SETTING_KERNELS)
        return error_set(error, ERROR_USAGE, "'%s' needs a value", change->name);
    int mode = (int)core->mode, off = core->offline_disabled, catalog = (int)core->catalog_id;
    bool ok = true;
    switch (setting) {
    case SETTING_FORCE:
        return set_patterns(core, &core->forced, value, error);
    case SETTING_DENY:
        return set_patterns(core, &core->denied, value, error);
    case SETTING_KERNELS:
        return set_kernel_folders(core, value, error);
    case SETTING_DEVICE:
        return set_device(core, value, error);
    case SETTING_CACHE:
        open_caches_name(core, value);
        return true;
    case SETTING_MODE:
        ok = choose(&tuning_mode_names, value, &mode, error);
        break;
    case SETTING_OFFLINE:
        ok = choose(&(Names)NAMES("offline cache", states), value, &off, error);
        break;
    case SETTING_CATALOG:
        ok = choose(&catalog_names, value, &catalog, error);
        break;
    default:
        return set_for_models(core, setting_names[setting], value, error);
    }
    core->mode = (TuningMode)mode;
    core->offline_disabled = off;
    core->catalog_id = (CatalogId)catalog;
    return ok;
}

tunescope_status tunescope_set(tunescope_context *context, const char *name, const char *value)
{
    if (!context || !name)
        return api_fail_null(__func__);
    return api_call(
        &(ApiCall){context, change_setting, &(SettingChange){context->core, name, value}});
}

// Whether it is that device or one just like it, which shares its records.
static bool is_like(cl_device_id id, const Device *device)
{
    Device *described = query_description(id);
    bool like = !device->profile_path && strcmp(described->name, device->name) == 0 &&
                strcmp(described->platform, device->platform) == 0 &&
                strcmp(described->driver, device->driver) == 0;
    device_free(described);
    return like;
}

// A worker sees one driver and this process sees them all, so their platforms' numbers differ.
static cl_device_id id_of(const Device *device)
{
    for (int platform = 0; platform < MOST_PLATFORMS; platform++) {
        cl_device_id id = query_device_at(platform, device->device_index);
        if (id && is_like(id, device))
            return id;
    }
    return NULL;
}

static bool load_opencl(Error *error)
{
    return opencl_load(error) || error_prefix(error, "the OpenCL loader");
}

// A sub-device isn't listed, and stands for its whole device.
static bool adopt_device(Context *core, cl_device_id id, Error *error)
{
    if (!context_find_device(core, "0", error))
        return false;
    const Device *found = NULL;
    vector_each (device, &core->devices)
        if (is_like(id, *device) && (!found || id_of(*device) == id))
            found = *device;
    if (found) {
        core->device = found;
        return true;
    }
    Device *described = query_description(id);
    error_set(error, ERROR_DEVICE, "the workers find no device '%s': see `tunescope devices`",
              described->name);
    device_free(described);
    return false;
}

typedef struct {
    Context *core;
    cl_device_id id;
} DeviceLookup;

static bool take_device(void *state, Task *task, Error *error)
{
    (void)task;
    const DeviceLookup *lookup = state;
    return load_opencl(error) && adopt_device(lookup->core, lookup->id, error);
}

tunescope_status tunescope_set_device(tunescope_context *context, cl_device_id device)
{
    if (!context || !device)
        return api_fail_null(__func__);
    return api_call(&(ApiCall){context, take_device, &(DeviceLookup){context->core, device}});
}

static bool settle_device(void *core, Task *task, Error *error)
{
    (void)task;
    return context_real_device(core, error) && load_opencl(error);
}

tunescope_status tunescope_get_device(tunescope_context *context, cl_device_id *device)
{
    if (!context || !device)
        return api_fail_null(__func__);
    *device = NULL;
    tunescope_status status = api_call(&(ApiCall){context, settle_device, context->core});
    // On the caller's thread: the drivers start here, and their threads are the caller's to keep.
    if (status != TUNESCOPE_OK || (*device = id_of(context->core->device)))
        return status;
    Error error;
    error_set(&error, ERROR_DEVICE, "this process's OpenCL loader doesn't list '%s'",
              context->core->device->name);
    return api_fail(&error);
}

cl_device_id api_find_device(Context *core, cl_context target, Error *error)
{
    size_t bytes = 0;
    if (!load_opencl(error) ||
        !opencl_check(cl.GetContextInfo(target, CL_CONTEXT_DEVICES, 0, NULL, &bytes), error,
                      "can't list the cl_context's devices"))
        return NULL;
    cl_device_id *ids = xcalloc(bytes + sizeof(cl_device_id), 1), found = NULL;
    cl.GetContextInfo(target, CL_CONTEXT_DEVICES, bytes, ids, NULL);
    const Device *device =
        core->device || adopt_device(core, ids[0], error) ? context_real_device(core, error) : NULL;
    cl_device_id exact = device ? id_of(device) : NULL;
    for (const cl_device_id *id = ids; device && *id; id++)
        if (*id == exact || (!found && is_like(*id, device)))
            found = *id;
    if (device && !found)
        error_set(error, ERROR_USAGE,
                  "the kernels are chosen for '%s', which the cl_context lacks: see "
                  "tunescope_set_device",
                  device->name);
    free(ids);
    return found;
}
