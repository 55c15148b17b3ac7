#include "device/size.h"

#include "base/number.h"
#include "device/intel.h"

#include <string.h>

enum { LANES_OF_MULTIPROCESSOR = 128 };

static bool is_intel_gpu(const Device *device)
{
    return device->type == DEVICE_GPU &&
           (device->intel.ip_version || (device->vendor && strcasestr(device->vendor, "Intel")));
}

static bool is_amd_gpu(const Device *device)
{
    return device->type == DEVICE_GPU && device->vendor &&
           (strstr(device->vendor, "Advanced Micro Devices") || strstr(device->vendor, "AMD"));
}

// Of a name such as "gfx90a:xnack-", as AMD's own driver gives it.
static size_t processor_length(const Device *device)
{
    bool named =
        device->type == DEVICE_GPU && device->name && text_starts_with(device->name, "gfx");
    size_t digits = named ? strspn(device->name + strlen("gfx"), "0123456789abcdef") : 0;
    return digits ? strlen("gfx") + digits : 0;
}

char *device_amd_processor(const Device *device)
{
    size_t length = processor_length(device);
    return length ? xstrndup(device->name, length) : NULL;
}

static int64_t lanes_of_compute_unit(const Device *device)
{
    if (is_intel_gpu(device))
        return intel_has_wide_units(device) ? 16 : 8;
    // From gfx1010 on, AMD's driver counts pairs of units. Mesa's never does.
    size_t length = processor_length(device);
    return length < strlen("gfx1010") && (length || is_amd_gpu(device)) ? 64
                                                                        : LANES_OF_MULTIPROCESSOR;
}

int64_t device_multiprocessors(const Device *device)
{
    return device->multiprocessors ? device->multiprocessors
                                   : ceil_div(device->compute_units * lanes_of_compute_unit(device),
                                              LANES_OF_MULTIPROCESSOR);
}

int64_t device_registers(const Device *device)
{
    if (device->registers)
        return device->registers;
    // An Intel thread has 128 vectors, and at its narrowest runs a work-item in each lane.
    return is_intel_gpu(device) ? 128 : is_amd_gpu(device) || processor_length(device) ? 256 : 255;
}
