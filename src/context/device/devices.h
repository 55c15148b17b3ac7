// The context's list of devices: those that are here, then the profiles opened.
#pragma once

#include "catalog/catalog.h"
#include "context/context.h"
#include "measure/trial.h"
#include "worker/discovery.h"

// How many are here, as opposed to profiles.
size_t devices_count_here(const Context *context);
// Takes what was found, unless the context has devices already, and frees the rest.
void devices_adopt(Context *context, Discovery *discovery);
// Says that there is no device, why, and what to install. Returns false.
bool devices_fail_empty(const DriverProblems *problems, Error *error);
// Whether a JSON file is a device's profile rather than a cache. A pipe counts as a cache.
bool devices_is_profile(const char *path);

// default_device.c: which device is used when none is named, and the kernel that tests a device.

// The first GPU that can build the built-in kernels, else the first such device, else the first.
// `devices` must start with one that is here. NULL when the wait was ended.
const Device *default_device_choose(const DeviceList *devices, const Wait *wait, Error *error);
// Builds a built-in convolution and, with `runs`, verifies and times it.
bool default_device_test(const Device *device, bool runs, const Wait *wait, TrialResult *result,
                         Error *error);

// Those that need no capability that the device lacks.
size_t devices_count_kernels(const Catalog *catalog, const Device *device);
