// How models are opened: their batch, their inputs' shapes and their type.
#pragma once

#include "model/network.h"

// `name` is batch, shape or type. The value "auto" leaves the matter to the model. After a failure
// the settings are only fit to be freed.
bool network_settings_change(NetworkSettings *settings, const char *name, const char *value,
                             Error *error);
// The caller frees its shapes.
NetworkSettings network_settings_copy(const NetworkSettings *settings);
