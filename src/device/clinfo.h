// What clinfo prints, as profiles: its text, --raw and --json forms, and the layout of AMD's
// clinfo.
#pragma once

#include "base/json.h"

bool clinfo_recognises(const char *text);
// The profile of the device that `wanted` names: its position, from 0, or its type, or a part of
// its name. With NULL, the first GPU, else the first device. `names` gets those of all devices.
cJSON *clinfo_profile(const char *text, const char *wanted, Strings *names, Error *error);
