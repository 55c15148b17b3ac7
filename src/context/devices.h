// The context's list of devices: those that are here, then the profiles opened.
#pragma once

#include "context/context.h"
#include "worker/discovery.h"

// How many are here, as opposed to profiles.
size_t devices_count_here(const Context *context);
// Takes what was found, unless the context has devices already, and frees the rest.
void devices_adopt(Context *context, Discovery *discovery);
// Says that there is no device, why, and what to install. Returns false.
bool devices_fail_empty(const DriverProblems *problems, Error *error);
// Whether a JSON file is a device's profile rather than a cache. A pipe counts as a cache.
bool devices_is_profile(const char *path);
