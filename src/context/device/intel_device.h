// The device to judge Intel's cache entries on.
#pragma once

#include "context/context.h"

// `device` if it is an Intel GPU with that many compute units. Otherwise the built-in profile of
// the generation that has so many and reads the cache. It lasts as long as the context.
const Device *context_intel_device(Context *context, const Device *device, int64_t units);
