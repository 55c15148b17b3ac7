// Tuning the plugin's kernels for the open model.
#pragma once

#include "context/openvino.h"
#include "tune/targets/openvino/plugin.h"

// Gives it the model, the device and the cache. The compilation must outlive it, and `journal` may
// be NULL. Only a dry run takes a simulated device, or the plugin's own cache.
bool plugin_tuning_prepare(PluginTuning *tuning, Context *context, const OvCompilation *compilation,
                           const char *journal, bool dry_run, Error *error);
