// A profile: a device as a JSON file. Workers describe the devices they find in the same form.
#include "device/device.h"

#include "base/embedded.h"
#include "base/file.h"
#include "base/json_document.h"
#include "device/clinfo.h"
#include "device/intel.h"

#include <string.h>

enum { PROFILE_VERSION = 1, DEFAULT_VECTOR_WIDTH = 1, DEFAULT_CPU_VECTOR_WIDTH = 8 };

static const char *const fields[] = {
    "tunescope_profile",
    "name",
    "type",
    "platform",
    "vendor",
    "driver",
    "version",
    "compute_units",
    "max_work_group_size",
    "max_work_item_sizes",
    "local_memory_bytes",
    "global_memory_bytes",
    "max_allocation_bytes",
    "vector_width",
    "multiprocessors",
    "registers",
    "extensions",
    "capabilities",
    "intel_ip_version",
    "intel_features",
    "integrated",
};
static const Names field_names = NAMES("field", fields);
static const char *const bundled[] = {"gen9", "xe-lp", "arc", "gfx1030"};
static const Names bundled_names = NAMES("built-in profile", bundled);

static bool read_version(const Document *document)
{
    const cJSON *item = json_get(document->root, "tunescope_profile");
    int64_t version = PROFILE_VERSION;
    if (!document_integer(document, item, 1, INT32_MAX, &version))
        return false;
    return version == PROFILE_VERSION ||
           document_fail(document, item, "a newer tunescope wrote it; this one reads version %d",
                         PROFILE_VERSION);
}

static bool read_text(const Document *document, const char *name, char **text)
{
    *text = xstrdup(json_string(document->root, name));
    return document_expect(document, json_get(document->root, name), cJSON_String);
}

static bool read_identity(const Document *document, Device *device)
{
    int type = DEVICE_GPU;
    bool ok = document_require(document, document->root, "name", cJSON_String) &&
              read_text(document, "name", &device->name) &&
              read_text(document, "platform", &device->platform) &&
              read_text(document, "vendor", &device->vendor) &&
              read_text(document, "driver", &device->driver) &&
              read_text(document, "version", &device->version) &&
              document_name(document, json_get(document->root, "type"), &device_type_names, &type);
    device->type = type;
    return ok;
}

static bool read_optional(const Document *document, const char *name, int64_t least, int64_t most,
                          int64_t *value)
{
    return document_integer(document, json_get(document->root, name), least, most, value);
}

static bool read_required(const Document *document, const char *name, int64_t least, int64_t most,
                          int64_t *value)
{
    return document_require(document, document->root, name, cJSON_Number) &&
           read_optional(document, name, least, most, value);
}

static bool read_work_item_sizes(const Document *document, Device *device)
{
    const cJSON *sizes = json_get(document->root, "max_work_item_sizes");
    if (sizes && (!cJSON_IsArray(sizes) || cJSON_GetArraySize(sizes) != 3))
        return document_fail(document, sizes, "expected a list of three sizes");
    for (int axis = 0; axis < 3; axis++) {
        device->max_work_item_sizes[axis] = device->max_work_group_size;
        if (!document_integer(document, cJSON_GetArrayItem(sizes, axis), 1, INT32_MAX,
                              &device->max_work_item_sizes[axis]))
            return false;
    }
    return true;
}

static bool read_limits(const Document *document, Device *device)
{
    device->vector_width =
        device->type == DEVICE_CPU ? DEFAULT_CPU_VECTOR_WIDTH : DEFAULT_VECTOR_WIDTH;
    return read_required(document, "compute_units", 1, INT32_MAX, &device->compute_units) &&
           read_required(document, "max_work_group_size", 1, INT32_MAX,
                         &device->max_work_group_size) &&
           read_work_item_sizes(document, device) &&
           read_required(document, "local_memory_bytes", 0, DEVICE_MOST_BYTES,
                         &device->local_memory_bytes) &&
           read_optional(document, "global_memory_bytes", 0, DEVICE_MOST_BYTES,
                         &device->global_memory_bytes) &&
           read_optional(document, "max_allocation_bytes", 0, DEVICE_MOST_BYTES,
                         &device->max_allocation_bytes) &&
           read_optional(document, "vector_width", 1, DEVICE_MOST_VECTOR_WIDTH,
                         &device->vector_width) &&
           read_optional(document, "multiprocessors", 1, INT32_MAX, &device->multiprocessors) &&
           read_optional(document, "registers", 1, INT32_MAX, &device->registers);
}

static bool read_capabilities(const Document *document, Device *device)
{
    const cJSON *extensions = json_get(document->root, "extensions"), *extension;
    if (!document_expect(document, extensions, cJSON_Array))
        return false;
    cJSON_ArrayForEach (extension, extensions) {
        if (!document_expect(document, extension, cJSON_String))
            return false;
        device_add_extensions(device, extension->valuestring);
    }
    device->capabilities = capabilities_of_extensions(&device->extensions);
    // Nearly every device has images, so a profile that doesn't say has them.
    const cJSON *others = json_get(document->root, "capabilities");
    if (!others)
        device->capabilities |= UINT32_C(1) << CAPABILITY_IMAGES;
    return document_set(document, others, &capability_names, &device->capabilities);
}

static Device *parse_json(const char *text, const char *origin, Error *error)
{
    Document document;
    if (!document_parse(&document, text, origin, error))
        return NULL;
    Device *device = xcalloc(1, sizeof *device);
    device->index = -1;
    bool ok = read_version(&document) &&
              document_check_fields(&document, document.root, &field_names) &&
              read_identity(&document, device) && read_limits(&document, device) &&
              read_capabilities(&document, device) && intel_read_traits(&document, device);
    document_free(&document);
    if (ok)
        return device;
    device_free(device);
    return NULL;
}

static Device *parse(const char *text, const char *origin, const char *wanted, Error *error)
{
    if (!clinfo_recognises(text)) {
        if (!wanted)
            return parse_json(text, origin, error);
        error_set(error, ERROR_USAGE, "%s isn't clinfo's output, so it has no #%s", origin, wanted);
        return NULL;
    }
    Strings names = {0};
    cJSON *profile = clinfo_profile(text, wanted, &names, error);
    char *json = profile ? json_finish(profile) : NULL;
    Device *device = json ? parse_json(json, origin, error) : NULL;
    if (!json)
        error_prefix(error, "%s", origin);
    if (device)
        device->listed_with = names;
    else
        strings_free(&names);
    free(json);
    return device;
}

Device *device_parse_profile(const char *text, const char *origin, Error *error)
{
    return parse(text, origin, NULL, error);
}

char *device_profile_file(const char *path)
{
    for (const char *mark = strchr(path, '#'); mark && !file_exists(path);
         mark = strchr(mark + 1, '#')) {
        char *file = xstrndup(path, (size_t)(mark - path));
        if (file_exists(file))
            return file;
        free(file);
    }
    return xstrdup(path);
}

static char *bundled_text(const char *path, Error *error)
{
    int position = names_require(&bundled_names, path + strlen(BUNDLED_PROFILE_PREFIX), error);
    if (position < 0)
        return NULL;
    SCOPED char *name = xasprintf("profiles/%s.json", bundled[position]);
    return xstrdup(embedded_text(name));
}

Device *device_load_profile(const char *path, Error *error)
{
    char *file = device_profile_file(path);
    const char *ending = path + strlen(file);
    char *text = text_starts_with(path, BUNDLED_PROFILE_PREFIX)
                     ? bundled_text(path, error)
                     : file_read_text(file, MEBIBYTE, error);
    Device *device = text ? parse(text, file, *ending ? ending + 1 : NULL, error) : NULL;
    free(text);
    free(file);
    if (device)
        device->profile_path = xstrdup(path);
    return device;
}

DeviceList device_bundled_profiles(void)
{
    DeviceList profiles = {0};
    for (size_t i = 0; i < COUNT_OF(bundled); i++) {
        SCOPED char *path = xasprintf(BUNDLED_PROFILE_PREFIX "%s", bundled[i]);
        vector_push(&profiles, device_load_profile(path, &(Error){0}));
    }
    return profiles;
}

cJSON *device_to_json(const Device *device)
{
    cJSON *profile = cJSON_CreateObject();
    json_add_integer(profile, "tunescope_profile", PROFILE_VERSION);
    json_add_string(profile, "name", device->name);
    json_add_string(profile, "type", device_type_names.names[device->type]);
    json_add_string(profile, "platform", device->platform);
    json_add_string(profile, "vendor", device->vendor);
    json_add_string(profile, "driver", device->driver);
    json_add_string(profile, "version", device->version);
    json_add_integer(profile, "compute_units", device->compute_units);
    json_add_integer(profile, "max_work_group_size", device->max_work_group_size);
    json_add_integers(profile, "max_work_item_sizes", device->max_work_item_sizes, 3);
    json_add_integer(profile, "local_memory_bytes", device->local_memory_bytes);
    json_add_integer(profile, "global_memory_bytes", device->global_memory_bytes);
    json_add_integer(profile, "max_allocation_bytes", device->max_allocation_bytes);
    json_add_integer(profile, "vector_width", device->vector_width);
    // Only what a profile stated, so that the others follow an edit of the compute units.
    if (device->multiprocessors)
        json_add_integer(profile, "multiprocessors", device->multiprocessors);
    if (device->registers)
        json_add_integer(profile, "registers", device->registers);
    json_add_strings(profile, "extensions", &device->extensions);
    // Only those that no extension gives, so that deleting an extension takes its capability away.
    json_add_set(profile, "capabilities", &capability_names,
                 device->capabilities & ~capabilities_of_extensions(&device->extensions));
    intel_write_traits(device, profile);
    return profile;
}
