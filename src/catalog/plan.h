// A kernel made concrete for one layer, device and configuration: all that is needed to run it.
#pragma once

#include "catalog/config.h"

typedef struct {
    char *entry;
    bool prepares;
    VECTOR(int) arguments; // BufferIds
    int dimensions;
    int64_t global[3], local[3]; // local[0] is 0 when the driver chooses
    int64_t local_memory;
} Launch;

typedef struct {
    char *kernel;    // its name
    char *constants; // the JIT constants, as #define lines
    char *program;   // the constants and the source: it needs nothing else to build
    char *options;
    WeightsLayout weights_layout;
    VECTOR(int64_t) scratch_bytes;
    VECTOR(Launch) launches; // those that prepare come first
    double tolerance;        // in f32
} Plan;

// The layer is concrete, and the kernel has source.
bool plan_make(const Kernel *kernel, const Layer *layer, const Device *device, const Config *config,
               Plan *plan, Error *error);
void plan_free(Plan *plan);
// Whether some layer's or device's constants have a macro of that name.
bool plan_reserves_macro(const char *macro);
