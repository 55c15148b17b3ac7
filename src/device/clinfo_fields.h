// The values that clinfo printed for each device, still as text.
#pragma once

#include "base/json.h"

enum { CLINFO_MOST_DEVICES = 256 };

typedef enum {
    CLINFO_PLATFORM,
    CLINFO_NAME,
    CLINFO_VENDOR,
    CLINFO_DRIVER,
    CLINFO_VERSION,
    CLINFO_TYPE,
    CLINFO_COMPUTE_UNITS,
    CLINFO_WORK_GROUP_SIZE,
    CLINFO_WORK_ITEM_SIZES,
    CLINFO_LOCAL_MEMORY,
    CLINFO_GLOBAL_MEMORY,
    CLINFO_MAX_ALLOCATION,
    CLINFO_VECTOR_WIDTH,
    CLINFO_EXTENSIONS,
    CLINFO_IMAGES,
    CLINFO_UNIFIED_MEMORY,
    CLINFO_NVIDIA_GENERATION,
    CLINFO_INTEL_IP_VERSION,
    CLINFO_INTEL_FEATURES,
    CLINFO_FIELD_COUNT,
} ClinfoField;

typedef struct {
    char *values[CLINFO_FIELD_COUNT]; // NULL where it printed none
} ClinfoDevice;

typedef VECTOR(ClinfoDevice) ClinfoDevices;

// As the text form labels it.
const char *clinfo_label(ClinfoField field);
bool clinfo_read_fields(const char *text, ClinfoDevices *devices, Error *error);
void clinfo_devices_free(ClinfoDevices *devices);
