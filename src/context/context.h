// What is open: devices, catalogs, caches, layers and a model. Devices, catalogs and caches load on
// first use. One thread at a time may use a context, and two contexts share nothing.
#pragma once

#include "base/json.h"
#include "context/bench/times.h"
#include "device/drivers.h"
#include "layer/list.h"
#include "model/network.h"
#include "openvino/installation.h"
#include "select/cache_check.h"
#include "select/selector.h"

typedef struct Context Context;

typedef enum {
    TUNING_DEFAULT,
    TUNING_DISABLED,
    TUNING_USE_CACHE,
    TUNING_TUNE_AND_CACHE
} TuningMode;

typedef enum { ROWS_LAYERS, ROWS_OPENVINO, ROWS_COUNTERS, ROWS_PROBLEMS, ROW_KIND_COUNT } RowKind;

// See context/rows.h. A zeroed one is none.
typedef struct {
    RowKind kind;
    Strings names; // unique
    void *state;   // the kind's own
    void (*release)(void *state);
} Rows;

// See context/openvino.h.
typedef struct {
    bool selected; // it is the catalog; `catalog_id` is then cldnn, whose caches it reads
    OvInstallation *installation; // NULL until one is needed
    char *model;                  // one that only OpenVINO has read, or NULL
    NetworkSettings settings;     // of that
    struct OvCompilation *latest;
} OvSession;

struct Context {
    unsigned long revision; // grows whenever a command or a job may have changed something

    LayerList layers;
    char *layers_origin;                // the file or example that they came from, or NULL
    bool layers_edited;                 // since they were opened or saved
    struct LayerHistory *layer_history; // see context/edit/layer_history.h; NULL until an edit
    Rows rows;                          // that were opened in place of layers

    struct Model *model;            // that they came from, or NULL
    MeasuredTimes run_times;        // of its latest `run`
    NetworkSettings model_settings; // for the models that are opened
    struct ModelChoices *choices;   // see context/model/model_plan.h
    unsigned long choices_revision; // at which they were last found to match the layers

    DeviceList devices; // those that are here, then the profiles opened; none is ever removed
    bool devices_listed;
    DriverProblems driver_problems;
    DeviceList intel_devices; // see context/device/intel_device.h
    const Device *device;     // NULL until one is needed
    char *requested_device;   // a --device that no command has needed yet

    CatalogId catalog_id;
    OvSession openvino;
    Catalog *catalogs[CATALOG_COUNT];
    VECTOR(Catalog *) retired_catalogs; // replaced by a reload, but jobs may still use them
    Strings kernel_folders;
    Strings kernel_files; // the manifests, sources and includes that were read from the disk
    Strings forced, denied;
    TuningMode mode;
    bool offline_disabled;
    struct Neighbours *neighbours;

    struct OpenCaches *caches; // see context/cache/caches.h

    Strings recovered; // the recovery files that the layers and the merge came from

    struct KeptTimes *times; // see context/times/kept_times.h

    // A wait for the drivers ends at SIGINT or SIGTERM, which are blocked meanwhile. Off by
    // default.
    bool watches_signals;
};

extern const Names tuning_mode_names;

Context *context_new(void);
void context_free(Context *context);

// Lists the devices, which blocks, unless that is done or the device is a profile.
const Device *context_device(Context *context, Error *error);
// The same, but refuses a profile, saying why it can't run kernels.
const Device *context_real_device(Context *context, Error *error);
// Names the device, which is looked for when it is first needed.
void context_request_device(Context *context, const char *name);
// Makes one of its devices the current one.
void context_use_device(Context *context, const Device *device);
// By index, by a part of its name, or by a profile's path. NULL is the current one.
const Device *context_find_device(Context *context, const char *name, Error *error);

// "builtin", "cldnn" or "openvino".
const char *context_catalog_name(const Context *context);
// Refuses the openvino catalog, whose kernels only the plugin knows.
const Catalog *context_catalog(Context *context, Error *error);
const Catalog *context_catalog_by_id(Context *context, CatalogId id, Error *error);

// The installed OpenVINO, which is looked for on first use. Valid until the next command.
const OvInstallation *context_openvino(Context *context, Error *error);
// Looks in that folder, or with NULL in the usual places. A failure changes nothing.
bool context_use_openvino(Context *context, const char *folder, Error *error);

// Both catalogs, to check cache entries against.
bool context_cache_check(Context *context, CacheCheck *cache_check, Error *error);

// Loads the current catalog again, with `folders`, which replace the context's on success.
bool context_reload_catalog(Context *context, const Strings *folders, Error *error);
// The same with its folders and `added`. Lists the kernels that aren't built in, and those that
// have changed.
bool context_add_kernels(Context *context, const Strings *added, Strings *own, Strings *changed,
                         Strings *notes, Error *error);

// A selector for the current device, catalog, mode and lists. Valid until the next command.
bool context_selector(Context *context, Selector *selector, Error *error);
// The same for any device and cache. The caller keeps `neighbours`, and frees it in the end.
Selector context_selector_for(Context *context, const Catalog *catalog, const Device *device,
                              const Cache *cache, struct Neighbours **neighbours);

// A LAYER argument: a name, a row number, a spec or a version_2 key. `name` may be NULL; it is set
// to the open layer's name, or else to the argument.
bool context_find_layer(const Context *context, const char *argument, Layer *layer,
                        const char **name, Error *error);
// The same for a command's arguments, which may be the words of an unquoted spec.
bool context_find_layer_in_words(const Context *context, const Strings *arguments, Layer *layer,
                                 const char **name, Error *error);
// Finds one of `names` by its name, or by its number from 1.
bool rows_find(const Strings *names, const char *argument, size_t *position, Error *error);
// An open layer, by its name or row number.
NamedLayer *context_find_row(const Context *context, const char *argument, Error *error);
// Takes over `layers` in place of the open ones.
void context_set_layers(Context *context, LayerList *layers, const char *origin);
// "all" in any case, unless a layer has that name.
bool context_means_all(const Context *context, const char *argument);
// LAYER... | all. Adds copies to `layers`.
bool context_find_layers(const Context *context, const Strings *arguments, LayerList *layers,
                         Error *error);
