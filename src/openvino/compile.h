// Asking the installed plugin what it does with a model. Each call starts a worker of its own and
// blocks, so any number of threads may call at once.
#pragma once

#include "device/device.h"
#include "openvino/executed_layer.h"
#include "openvino/installation.h"
#include "worker/wait.h"

typedef struct {
    const char *name; // may be NULL for a model with one input
    int rank;
    int64_t size[OV_MOST_RANK]; // -1 leaves one open
} OvInputShape;

// It owns nothing. Only the first three are required.
typedef struct {
    const OvInstallation *installation;
    const Device *device;  // a GPU, or a profile, which is simulated
    const char *model;     // a file that OpenVINO reads
    const char *precision; // "f16" or "f32"; NULL for the plugin's choice
    int64_t batch;         // the first size of every input; 0 keeps the model's
    const OvInputShape *shapes;
    size_t shape_count;
    const Cache *cache; // NULL for the plugin's own file
    // A simulated device gives no times and no outputs, whatever these ask for.
    int inferences; // to time, after one that isn't
    bool wants_outputs;
    uint32_t seed;  // of the inputs
    double seconds; // the deadline; 0 for the usual one
} OvRequest;

typedef struct {
    char *name;
    float *values;
    size_t count;
} OvOutput;

typedef struct {
    VECTOR(OvLayer) layers; // in launch order
    VECTOR(OvOutput) outputs;
    bool simulated;
    double inference_us; // the median on the host's clock; 0 when none was timed
    // For a model with open sizes, those that it was run at ("x=1x3x224x224"); else NULL. The
    // layers are those of the first inference.
    char *stand_ins;
} OvCompiled;

// The one entry that a key gets in a trial's cache.
typedef struct {
    const char *kind, *key, *kernel;
    int64_t index;
} OvChoice;

// A refused model or shape is an ERROR_INPUT, and a crash or a hang an ERROR_DEVICE.
OvCompiled *openvino_compile(const OvRequest *request, const Wait *wait, Error *error);
void openvino_compiled_free(OvCompiled *compiled);
// NULL when there is none of that name.
const OvLayer *openvino_layer_named(const OvCompiled *compiled, const char *name);
// A cache of nothing but these entries, in the section for that many compute units.
Cache *openvino_cache_of(const OvChoice *choices, size_t count, int64_t units);
