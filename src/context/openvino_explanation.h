// Why the plugin runs a layer as it does: its entry, and which kernels accept it.
#pragma once

#include "context/openvino.h"
#include "openvino/candidates.h"
#include "select/reason.h"

typedef struct {
    const char *kernel;
    bool usable;
    const OvCandidate *candidate; // NULL unless probing found it usable
    Reasons reasons; // for a refused kernel: those of its namesake in the cldnn catalog, if any
} OvVerdict;

typedef struct {
    OvCompilation *compilation;
    const OvLayer *layer;
    const Catalog *cldnn;
    OvCandidates *known;
    Strings kernels; // the plugin's, of the layer's kind

    // The running kernel, the other usable ones, then the nearest misses. Until the layer has been
    // probed, only the first.
    VECTOR(OvVerdict) verdicts;
    char *why;
} OvExplanation;

// A row by its name or number, or the first with that key or hash.
const OvLayer *compilation_find_layer_or_key(const OvCompilation *compilation, const char *argument,
                                             Error *error);
// The names of the others. The caller frees them.
Strings compilation_rows_with_same_key(const OvCompilation *compilation, const OvLayer *layer);
// For a row of the current compilation, which it retains.
OvExplanation *openvino_explanation_new(Context *context, const char *row, Error *error);
// Whether the layer reads the cache, and its candidates aren't known yet.
bool openvino_explanation_needs_probe(const OvExplanation *explanation);
// On any thread. Fills in the verdicts and the reason, from what is known unless `probes`.
bool openvino_explanation_run(OvExplanation *explanation, bool probes, Task *task, Error *error);
// On any thread. That, and then the kernel's indices below `end`. NULL, with the error, for a
// kernel that the plugin doesn't have.
const OvVerdict *openvino_explanation_configs(OvExplanation *explanation, const char *kernel,
                                              int64_t end, Task *task, Error *error);
void openvino_explanation_free(OvExplanation *explanation);

typedef VECTOR(const OvConfig *) OvConfigPage;
// Adds up to `limit` configurations, starting at index `from`; from 0, the default too. Returns the
// index at which the next page starts, or -1.
int64_t openvino_page_configs(const OvVerdict *verdict, int64_t from, int64_t limit,
                              OvConfigPage *page);

// The caller frees both. Why the layer never reads the cache, and what would make it; or NULL.
char *openvino_why_no_lookup(const OvLayer *layer);
char *openvino_why_refused(const OvVerdict *verdict);
// Fails unless the plugin has a convolution or fully connected kernel of that name.
bool openvino_require_kernel(const OvInstallation *installation, const char *kernel, Error *error);
