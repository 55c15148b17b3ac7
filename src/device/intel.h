// The members of a profile that describe an Intel GPU, and the profiles that are built in.
#pragma once

#include "base/json_document.h"
#include "device/device.h"

#define INTEL_ATTRIBUTES_EXTENSION "cl_intel_device_attribute_query"

// After the other members, from which it derives what the profile leaves out.
bool intel_read_traits(const Document *document, Device *device);
void intel_write_traits(const Device *device, cJSON *profile);
// The text of "profile:NAME". The caller frees it.
char *intel_bundled_profile(const char *path, Error *error);
