#include "device/intel.h"

#include <string.h>

#define IP_VERSION(architecture, release, revision) \
    ((uint32_t)(architecture) << 22 | (uint32_t)(release) << 14 | (uint32_t)(revision))

static const char *const features[] = {"dp4a", "xmx"};
static const Names feature_names = NAMES("feature", features);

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

char *intel_version_text(const Device *device)
{
    uint32_t version = device->intel.ip_version;
    return xasprintf("%u.%u.%u", version >> 22, version >> 14 & 0xff, version & 0x3fff);
}

void intel_write_traits(const Device *device, cJSON *profile)
{
    if (!device->intel.ip_version)
        return;
    json_add_owned(profile, "intel_ip_version", intel_version_text(device));
    json_add_set(profile, "intel_features", &feature_names, device->intel.features);
    cJSON_AddBoolToObject(profile, "integrated", device->intel.integrated);
}

bool intel_has_wide_units(const Device *device)
{
    uint32_t version = device->intel.ip_version;
    return version >= IP_VERSION(20, 0, 0) ||
           (version >= IP_VERSION(12, 60, 0) && version < IP_VERSION(12, 70, 0));
}
