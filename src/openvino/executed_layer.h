// A layer that the plugin launched, and what its kernel's macros tell of it.
#pragma once

#include "base/json.h"
#include "cache/format/lookup.h"

enum { OV_MOST_RANK = 9 };

// In the order of keys: the innermost dimension of the plain layout first (x, y, f, b). A size
// that is open until the inference is 0.
typedef struct {
    char type[8], layout[40]; // as keys spell them: "F16", "B_FS_YX_FSV16"
    int rank;                 // 0 when the kernel doesn't tell, as oneDNN's don't
    int64_t size[OV_MOST_RANK], before[OV_MOST_RANK], after[OV_MOST_RANK], pitch[OV_MOST_RANK];
} OvTensor;

typedef enum { OV_READS_CACHE, OV_OTHER_KIND, OV_INT8, OV_ONEDNN } OvCacheUse;
typedef enum { OV_ENTRY_NONE, OV_ENTRY_OBEYED, OV_ENTRY_IGNORED } OvEntryState;

extern const Names openvino_entry_state_names;

// The entry that the plugin finds first.
typedef struct {
    // Obeyed means that its kernel runs. An index out of range gives the default configuration.
    OvEntryState state;
    char *units;  // its section: the device's, or "24"
    bool by_hash; // in version_1
    char *kernel; // NULL for a malformed entry
    int64_t index;
} OvEntry;

typedef struct {
    char *name;           // unique: OpenVINO's, with #2 and so on after a repeat
    char *type;           // "Convolution"; "" for a launch that OpenVINO's counters leave out
    char *kernel;         // as caches name it
    char *config;         // what an index changes: "OUTPUT_BLOCK_WIDTH=4 PREFETCH=2 local=1x1x16"
    char *options;        // of its build
    Strings macros;       // "NAME VALUE": see macros_find
    char *global, *local; // work sizes, "56x56x64"
    int launches;
    OvTensor input, output;
    OvCacheUse cache_use;
    const char *kind; // "CONVOLUTION" or "FULLY_CONNECTED"
    char *key;        // version_2. It and `kind` are NULL unless it reads the cache
    char *hash;       // version_1; also NULL with an activation that isn't recognised
    OvEntry entry;
    double time_us, spread_us; // the median of its launches' sum; 0 when it wasn't timed
} OvLayer;

// Why it never reads the cache; NULL if it does.
const char *openvino_cache_use_reason(OvCacheUse use);
// Where the arrays hold a position of the shape, which is batch, features, then space.
int openvino_tensor_place(const OvTensor *tensor, int position);
// "f16 b_fs_yx_fsv16 1x64x56x56", with ? for an open size; "" if unknown. The caller frees it.
char *openvino_tensor_text(const OvTensor *tensor);
// Without its padding; 0 when the kernel doesn't tell.
double openvino_tensor_bytes(const OvTensor *tensor);
// The plugin's lookup: key then hash, in the device's section and then in 24. `cache` may be NULL.
Lookup openvino_lookup(const Cache *cache, const OvLayer *layer, int64_t units);
// Its winner's entry, or NULL.
const CacheEntry *openvino_find_entry(const Cache *cache, const OvLayer *layer, int64_t units);

// From a row of the worker's answer, without its entry. `earlier` are the layers before it.
OvLayer openvino_layer_from_row(const cJSON *row, const OvLayer *earlier, size_t count);
void openvino_layer_set_entry(OvLayer *layer, const Cache *cache, int64_t units);
void openvino_layer_free(OvLayer *layer);
