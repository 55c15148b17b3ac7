// A device's size in terms that mean the same for every vendor. A profile may state them.
#pragma once

#include "device/device.h"

// How many cores of an NVIDIA SM's size, 128 f32 lanes, a GPU has. Otherwise its compute units.
int64_t device_multiprocessors(const Device *device);
// How many 32-bit registers a work-item can have before it spills.
int64_t device_registers(const Device *device);
// Of an AMD GPU, the name that its compiler knows, such as "gfx1030", or NULL. The caller frees it.
char *device_amd_processor(const Device *device);
