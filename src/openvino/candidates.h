// Which of the plugin's kernels accept a key, and what their indices mean. Nothing lists either, so
// they are probed: a compile with a trial's cache shows where it was obeyed. One compile tries a
// choice on every key. What is learnt is kept on disk, for each build of the plugin and device.
#pragma once

#include "openvino/compile.h"

enum { OV_MOST_INDICES = 4096, OV_MOST_CANDIDATE_BYTES = 16 << 20 };

typedef struct {
    int64_t index; // the least that gives it; -1 for the kernel's default
    char *config;  // as an OvLayer's
} OvConfig;

typedef struct {
    char *kernel;
    VECTOR(OvConfig) configs; // distinct ones, the default first
    int64_t probed;           // how many indices, from 0, were tried
    int64_t defaults_in_row;  // the last of those that gave the default, as those past the end do
    bool complete;            // further indices are taken to give nothing new
} OvCandidate;

// Layers with one key share an entry, but kernels also check the bias and the fused operations.
typedef struct {
    char *kind, *key, *fusion;
    VECTOR(OvCandidate) candidates; // by name
} OvKeyCandidates;

// For one thread at a time. Probing moves what it holds.
typedef struct {
    VECTOR(OvKeyCandidates) keys;
    char *path;
} OvCandidates;

// What is known so far. A file that is missing or damaged counts as empty.
OvCandidates *openvino_candidates_open(const OvInstallation *installation, const Device *device);
void openvino_candidates_free(OvCandidates *known);
// The operations that the plugin has fused into it, besides a bias.
int openvino_count_fused(const OvLayer *layer);
// What a layer does that its key leaves out: "bias fused fused". The caller frees it.
char *openvino_layer_fusion(const OvLayer *layer);
// A layer that reads the cache, in a compile with another cache, or NULL. A choice can change its
// name, by adding or removing a reorder.
const OvLayer *openvino_same_layer(const OvCompiled *trial, const OvLayer *layer);
// NULL for a layer that hasn't been probed, and for a kernel that doesn't accept it.
OvKeyCandidates *openvino_candidates_of(const OvCandidates *known, const OvLayer *layer);
OvCandidate *openvino_candidate_named(const OvKeyCandidates *of_key, const char *kernel);
// The plugin's kernels of that kind, from the strings in its file.
bool openvino_kernel_names(const OvInstallation *installation, const char *kind, Strings *names,
                           Error *error);

// Both probe only what isn't known, on all cores, and save what they learn. `compiled` is the
// request's, whose cache doesn't matter. A real GPU is simulated for it where that chooses alike.

// The kernels for every layer of the model, with their default configurations.
bool openvino_probe_kernels(OvCandidates *known, const OvRequest *request,
                            const OvCompiled *compiled, const Wait *wait, Error *error);
// That, and then the indices below `end`. A NULL kernel stands for all, and a NULL layer for the
// first of each key.
bool openvino_probe_configs(OvCandidates *known, const OvRequest *request,
                            const OvCompiled *compiled, const OvLayer *layer, const char *kernel,
                            int64_t end, const Wait *wait, Error *error);

// The file. Parsing adds the keys that `known` lacks, and skips those that are malformed.
void openvino_candidates_parse(OvCandidates *known, const char *text);
char *openvino_candidates_text(const OvCandidates *known);
bool openvino_candidates_save(OvCandidates *known, Error *error);
