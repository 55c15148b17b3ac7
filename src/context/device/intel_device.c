#include "context/device/intel_device.h"

enum { GEN9_MOST_UNITS = 72 };

const Device *context_intel_device(Context *context, const Device *device, int64_t units)
{
    if (device && device->type == DEVICE_GPU && device_has(device, CAPABILITY_SUBGROUPS) &&
        device->compute_units == units)
        return device;
    vector_each (known, &context->intel_devices)
        if ((*known)->compute_units == units)
            return *known;
    Device *profile = device_load_profile(units > GEN9_MOST_UNITS ? BUNDLED_PROFILE_PREFIX "xe-lp"
                                                                  : BUNDLED_PROFILE_PREFIX "gen9",
                                          IGNORE_ERROR);
    profile->compute_units = units;
    vector_push(&context->intel_devices, profile);
    return profile;
}
