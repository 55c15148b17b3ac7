// The members of a profile that describe an Intel GPU.
#pragma once

#include "base/json_document.h"
#include "device/device.h"

#define INTEL_ATTRIBUTES_EXTENSION "cl_intel_device_attribute_query"

// After the other members, from which it derives what the profile leaves out.
bool intel_read_traits(const Document *document, Device *device);
void intel_write_traits(const Device *device, cJSON *profile);
// "12.55.8". The caller frees it.
char *intel_version_text(const Device *device);
// Whether an execution unit has 16 f32 lanes, as on Xe-HPC and from Xe2 on, rather than 8.
bool intel_has_wide_units(const Device *device);
