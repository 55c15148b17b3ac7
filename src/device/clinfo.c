#include "device/clinfo.h"

#include "base/number.h"
#include "device/clinfo_fields.h"
#include "device/device.h"
#include "device/intel.h"

#include <ctype.h>
#include <string.h>

#define DIGITS "0123456789"

bool clinfo_recognises(const char *text)
{
    static const char *const marks[] = {"Number of platforms", "Max compute units",
                                        "CL_DEVICE_MAX_COMPUTE_UNITS", "-- Device ",
                                        "Max\u00a0compute"};
    for (size_t i = 0; i < COUNT_OF(marks); i++) {
        const char *start = strstr(text, marks[i]);
        while (start && start > text && !strchr("\r\n#", start[-1]))
            start--;
        // A layer file's comment, or a profile's name, may quote clinfo.
        if (start && (start == text || start[-1] != '#'))
            return !strstr(text, "\"compute_units\"");
    }
    return false;
}

static const char *value_of(const ClinfoDevice *device, ClinfoField field)
{
    return device->values[field] ? device->values[field] : "";
}

// JSON has the bits of cl_device_type, and the other forms have names.
static DeviceType type_of(const ClinfoDevice *device)
{
    const char *type = value_of(device, CLINFO_TYPE);
    unsigned long bits = strtoul(type, NULL, 10);
    return bits & 4 || strcasestr(type, "GPU")           ? DEVICE_GPU
           : bits & 2 || strcasestr(type, "CPU")         ? DEVICE_CPU
           : bits & 8 || strcasestr(type, "ACCELERATOR") ? DEVICE_ACCELERATOR
                                                         : DEVICE_OTHER;
}

static bool says_yes(const char *value)
{
    return strcasestr(value, "yes") || strcasestr(value, "true") || *value == '1';
}

// A driver may say "no limit" with all ones, or "unknown" with 0, and no profile holds either.
static int64_t number_within(const char *value, int64_t least, int64_t most)
{
    return clamp_i64(strtoll(value, NULL, 10), least, most);
}

static bool fail_missing(const ClinfoDevice *device, ClinfoField field, Error *error)
{
    return error_set(error, ERROR_INPUT,
                     "clinfo's output has no \"%s\" for '%s'; save all of it, as with `clinfo > "
                     "clinfo.txt`",
                     clinfo_label(field), value_of(device, CLINFO_NAME));
}

static bool add_limits(const ClinfoDevice *device, cJSON *profile, Error *error)
{
    static const struct {
        const char *member;
        int64_t least, most;
        ClinfoField field;
        bool required;
    } limits[] = {
        {"compute_units", 1, INT32_MAX, CLINFO_COMPUTE_UNITS, true},
        {"max_work_group_size", 1, INT32_MAX, CLINFO_WORK_GROUP_SIZE, true},
        {"local_memory_bytes", 0, DEVICE_MOST_BYTES, CLINFO_LOCAL_MEMORY, true},
        {"global_memory_bytes", 0, DEVICE_MOST_BYTES, CLINFO_GLOBAL_MEMORY},
        {"max_allocation_bytes", 0, DEVICE_MOST_BYTES, CLINFO_MAX_ALLOCATION},
        {"vector_width", 1, DEVICE_MOST_VECTOR_WIDTH, CLINFO_VECTOR_WIDTH},
    };
    for (size_t i = 0; i < COUNT_OF(limits); i++) {
        const char *value = value_of(device, limits[i].field), *slash = strchr(value, '/');
        // "preferred / native"
        if (slash && limits[i].field == CLINFO_VECTOR_WIDTH)
            value = slash + 1 + strspn(slash + 1, " ");
        size_t digits = strspn(value, DIGITS);
        if (digits && strchr(" \t", value[digits]))
            json_add_integer(profile, limits[i].member,
                             number_within(value, limits[i].least, limits[i].most));
        else if (limits[i].required)
            return fail_missing(device, limits[i].field, error);
    }
    int64_t sizes[3];
    size_t count = 0;
    const char *at = value_of(device, CLINFO_WORK_ITEM_SIZES);
    for (; count < COUNT_OF(sizes) && (at = strpbrk(at, DIGITS)); at += strspn(at, DIGITS))
        sizes[count++] = number_within(at, 1, INT32_MAX);
    if (count == COUNT_OF(sizes))
        json_add_integers(profile, "max_work_item_sizes", sizes, count);
    return true;
}

static void add_capabilities(const ClinfoDevice *device, cJSON *profile)
{
    const char *extensions = value_of(device, CLINFO_EXTENSIONS);
    cJSON_AddItemToObject(profile, "extensions", cJSON_CreateStringArray(&extensions, 1));
    uint32_t others = 0;
    if (!device->values[CLINFO_IMAGES] || says_yes(device->values[CLINFO_IMAGES]))
        others |= UINT32_C(1) << CAPABILITY_IMAGES;
    if (strstr(extensions, NVIDIA_COMPILER_EXTENSION))
        others |= capabilities_of_nvidia(
            number_within(value_of(device, CLINFO_NVIDIA_GENERATION), 0, INT32_MAX));
    json_add_set(profile, "capabilities", &capability_names, others);
}

// What an older clinfo or driver leaves out, the profile derives from the extensions.
static void add_intel_traits(const ClinfoDevice *device, cJSON *profile)
{
    // Its decimal form, in brackets, splits the bits in another way than Intel does.
    uint32_t version = (uint32_t)strtoul(value_of(device, CLINFO_INTEL_IP_VERSION), NULL, 0);
    const char *features = value_of(device, CLINFO_INTEL_FEATURES);
    uint32_t bits = (uint32_t)strtoul(features, NULL, 10) & (INTEL_DP4A | INTEL_XMX);
    bits |=
        (strstr(features, "DP4A") ? INTEL_DP4A : 0) | (strstr(features, "DPAS") ? INTEL_XMX : 0);
    const char *unified = device->values[CLINFO_UNIFIED_MEMORY];
    bool integrated = unified && says_yes(unified);
    intel_write_traits(&(Device){.intel = {version, bits, integrated}}, profile);
    if (!device->values[CLINFO_INTEL_FEATURES])
        cJSON_DeleteItemFromObject(profile, "intel_features");
    cJSON_DeleteItemFromObject(profile, "integrated");
    if (unified)
        cJSON_AddBoolToObject(profile, "integrated", integrated);
}

static cJSON *profile_of(const ClinfoDevice *device, Error *error)
{
    static const char *const members[] = {"platform", "name", "vendor", "driver", "version"};
    // The extensions come last, so output that was cut short lacks them.
    static const ClinfoField required[] = {CLINFO_NAME, CLINFO_TYPE, CLINFO_EXTENSIONS};
    cJSON *profile = cJSON_CreateObject();
    bool ok = add_limits(device, profile, error);
    for (size_t i = 0; i < COUNT_OF(required); i++)
        ok = ok && (device->values[required[i]] || fail_missing(device, required[i], error));
    if (!ok) {
        cJSON_Delete(profile);
        return NULL;
    }
    for (ClinfoField field = 0; field < COUNT_OF(members); field++) {
        char *value = xstrdup(value_of(device, field));
        json_add_string(profile, members[field], text_trim(value));
        free(value);
    }
    json_add_string(profile, "type", device_type_names.names[type_of(device)]);
    add_capabilities(device, profile);
    add_intel_traits(device, profile);
    return profile;
}

static const ClinfoDevice *choose(const ClinfoDevices *devices, const char *wanted, Error *error)
{
    int64_t position;
    if (wanted && number_parse_integer(wanted, 0, (int64_t)devices->count - 1, &position, error))
        return &devices->items[position];
    int type = wanted ? names_find(&device_type_names, wanted) : DEVICE_GPU;
    // "4090" is a part of a name, but "2" is a position.
    bool by_name = type < 0 && (strlen(wanted) > 2 || !isdigit((unsigned char)*wanted));
    const ClinfoDevice *found = NULL;
    vector_each (device, devices) {
        const char *name = value_of(device, CLINFO_NAME);
        if ((int)type_of(device) == type)
            return device;
        if (!by_name || !strcasestr(name, wanted))
            continue;
        if (found && strcmp(value_of(found, CLINFO_NAME), name) != 0) {
            error_set(error, ERROR_USAGE, "'%s' fits several devices, so give a number", wanted);
            return NULL;
        }
        found = found ? found : device;
    }
    if (wanted && !found)
        error_set(error, ERROR_USAGE, "it has no device '%s'", wanted);
    return wanted ? found : devices->items;
}

cJSON *clinfo_profile(const char *text, const char *wanted, Strings *names, Error *error)
{
    ClinfoDevices devices = {0};
    cJSON *profile = NULL;
    if (clinfo_read_fields(text, &devices, error) &&
        (devices.count || error_set(error, ERROR_INPUT,
                                    "clinfo's output describes no device; run clinfo without -l, "
                                    "on a machine where it finds one"))) {
        vector_each (device, &devices)
            strings_printf(names, "#%zu %s", names->count, value_of(device, CLINFO_NAME));
        const ClinfoDevice *chosen = choose(&devices, wanted, error);
        if (chosen) {
            profile = profile_of(chosen, error);
        } else {
            char *all = strings_join(names, 0, ", ");
            Error cause = *error;
            error_set(error, cause.code, "%.200s; the devices are %s", cause.message, all);
            free(all);
        }
    }
    clinfo_devices_free(&devices);
    return profile;
}
