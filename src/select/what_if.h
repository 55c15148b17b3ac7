// The smallest change to a layer or a device that makes a rejected kernel usable.
#pragma once

#include "select/verdict.h"

typedef struct {
    char *layer_changes; // for spec_change: "layout=b_fs_yx_fsv16 in_pad=y1:1,x1:1"; may be ""
    char *maths_changes; // those that aren't of layout or padding: "type=f16 k=3"; may be ""
    Layer layer;         // with them made
    // What the device would need as well.
    uint32_t capabilities;
    bool changes_type;
    DeviceType device_type;
    int64_t work_group_size, local_memory_bytes; // 0 when the device's is enough
} WhatIf;

// Returns false when it finds none. It changes the maths only where layout and padding won't do.
bool what_if_find(const Kernel *kernel, const Layer *layer, const Device *device, WhatIf *what_if);
// The same with changes of layout and padding alone, on the device as it is.
bool what_if_find_harmless(const Kernel *kernel, const Layer *layer, const Device *device,
                           WhatIf *what_if);
// Whether it asks anything of the device.
bool what_if_needs_device(const WhatIf *what_if);
cJSON *what_if_to_json(const WhatIf *what_if);
// "layout=byxf, on a device with cl_intel_subgroups". The caller frees it.
char *what_if_describe(const WhatIf *what_if);
void what_if_free(WhatIf *what_if);
