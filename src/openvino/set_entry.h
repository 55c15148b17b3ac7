// Changing the entries of a model's layers, and compiling again to see what the plugin makes of it.
#pragma once

#include "openvino/candidates.h"
#include "openvino/check_entries.h"

// A zeroed one is ready. The caller frees it, whatever the result.
typedef struct {
    Cache *edited;  // the request's cache with the change
    size_t changed; // entries
    int64_t index;  // that was set
    OvGuardedCompile after;
    Strings notes;
} OvEdit;

// Gives the layer's key that kernel in the device's section. `configuration` is an index,
// NAME=VALUE,... or NULL for the default. Refuses what the plugin wouldn't obey.
bool openvino_set_entry(const OvRequest *request, const OvCompiled *before, const OvLayer *layer,
                        const char *kernel, const char *configuration, const Wait *wait,
                        OvEdit *edit, Error *error);
// Removes what those layers, by name, find first in the section for `units`. A hash that a layer
// with another key finds too is refused, unless `shared_too`.
bool openvino_remove_entries(const OvRequest *request, const OvCompiled *before,
                             const Strings *names, int64_t units, bool shared_too, const Wait *wait,
                             OvEdit *edit, Error *error);
void openvino_edit_free(OvEdit *edit);

// The index at which the kernel has the settings, "PREFETCH=2,block_width=4", and is otherwise
// closest to its default. A name may be the end of a macro's, in any case. It probes as it must.
bool openvino_find_config(OvCandidates *known, const OvRequest *request, const OvCompiled *compiled,
                          const OvLayer *layer, const char *kernel, const char *settings,
                          int64_t *index, const Wait *wait, Error *error);
