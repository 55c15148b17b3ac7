#include "device/intel.h"

#include "base/embedded.h"

#include <string.h>

#define IP_VERSION(architecture, release, revision) \
    ((uint32_t)(architecture) << 22 | (uint32_t)(release) << 14 | (uint32_t)(revision))

static const char *const features[] = {"dp4a", "xmx"};
static const Names feature_names = NAMES("feature", features);
static const char *const bundled[] = {"gen9", "xe-lp", "arc"};
static const Names bundled_names = NAMES("built-in profile", bundled);

// The generation that the extensions and the size suggest. No Gen9 has more than 72 units.
static IntelTraits derive_traits(const Device *device)
{
    const Strings *extensions = &device->extensions;
    if (device->type != DEVICE_GPU || !strings_contain(extensions, "cl_intel_subgroups"))
        return (IntelTraits){0};
    if (strings_contain(extensions, "cl_intel_subgroup_matrix_multiply_accumulate"))
        return (IntelTraits){IP_VERSION(12, 55, 8), INTEL_DP4A | INTEL_XMX, false};
    if (device->compute_units > 72 || strings_contain(extensions, "cl_intel_dot_accumulate") ||
        strings_contain(extensions, "cl_intel_subgroup_local_block_io"))
        return (IntelTraits){IP_VERSION(12, 0, 0), INTEL_DP4A, true};
    return (IntelTraits){IP_VERSION(9, 0, 9), 0, true};
}

static bool parse_ip_version(const char *text, uint32_t *version)
{
    static const int bits[] = {10, 8, 14};
    *version = 0;
    for (size_t i = 0; i < COUNT_OF(bits); i++) {
        char *end;
        unsigned long part = strtoul(text, &end, 10);
        if (end == text || part >> bits[i] || *end != (i + 1 < COUNT_OF(bits) ? '.' : '\0'))
            return false;
        *version = *version << bits[i] | (uint32_t)part;
        text = end + 1;
    }
    return true;
}

bool intel_read_traits(const Document *document, Device *device)
{
    const cJSON *version = json_get(document->root, "intel_ip_version");
    const cJSON *listed = json_get(document->root, "intel_features");
    const cJSON *integrated = json_get(document->root, "integrated");
    if (!document_expect(document, version, cJSON_String) ||
        !document_expect(document, integrated, cJSON_True))
        return false;
    IntelTraits *traits = &device->intel;
    *traits = derive_traits(device);
    if (version && !parse_ip_version(version->valuestring, &traits->ip_version))
        return document_fail(document, version, "expected three numbers, such as \"12.55.8\"");
    if (version && traits->ip_version >= IP_VERSION(12, 0, 0))
        traits->features |= INTEL_DP4A;
    if (integrated)
        traits->integrated = cJSON_IsTrue(integrated);
    if (listed)
        traits->features = 0;
    return document_set(document, listed, &feature_names, &traits->features);
}

void intel_write_traits(const Device *device, cJSON *profile)
{
    uint32_t version = device->intel.ip_version;
    if (!version)
        return;
    json_add_owned(profile, "intel_ip_version",
                   xasprintf("%u.%u.%u", version >> 22, version >> 14 & 0xff, version & 0x3fff));
    json_add_set(profile, "intel_features", &feature_names, device->intel.features);
    cJSON_AddBoolToObject(profile, "integrated", device->intel.integrated);
}

char *intel_bundled_profile(const char *path, Error *error)
{
    int position = names_require(&bundled_names, path + strlen(BUNDLED_PROFILE_PREFIX), error);
    if (position < 0)
        return NULL;
    SCOPED char *name = xasprintf("profiles/%s.json", bundled[position]);
    return xstrdup(embedded_text(name));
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
