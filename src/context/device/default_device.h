// Which device is used when none is named, and the kernel that tests a device.
#pragma once

#include "catalog/catalog.h"
#include "measure/trial.h"

// The first GPU that can build the built-in kernels, else the first such device, else the first.
// `devices` must start with one that is here. NULL when the wait was ended.
const Device *default_device_choose(const DeviceList *devices, const Wait *wait, Error *error);
// Builds a built-in convolution and, with `runs`, verifies and times it.
bool default_device_test(const Device *device, bool runs, const Wait *wait, TrialResult *result,
                         Error *error);
