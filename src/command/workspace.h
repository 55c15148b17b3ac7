// What is open. It belongs to the main thread. Devices, catalogs and caches load on first use.
#pragma once

#include "command/job.h"
#include "layer/list.h"
#include "select/selector.h"

typedef enum {
    TUNING_DEFAULT,
    TUNING_DISABLED,
    TUNING_USE_CACHE,
    TUNING_TUNE_AND_CACHE
} TuningMode;

struct Workspace {
    unsigned long revision; // grows whenever a command or a job may have changed something

    LayerList layers;
    char *layers_origin; // the file or example that they came from, or NULL

    DeviceList devices; // those that are here, then the profiles opened; none is ever removed
    bool devices_listed;
    Strings driver_problems; // drivers that failed while listing
    const Device *device;    // NULL until one is needed
    char *device_wish;       // a --device that no command has needed yet

    CatalogId catalog_id;
    Catalog *catalogs[CATALOG_COUNT];
    VECTOR(Catalog *) retired_catalogs; // replaced by a reload, but jobs may still use them
    Strings kernel_folders;
    Strings forced, denied;
    TuningMode mode;
    bool offline_disabled;

    struct OpenCaches *caches; // see command/cache/open.h

    struct TuningBoard *tuning; // the running or latest tuning, or NULL

    struct BenchTimes *bench_times; // see command/run/times.h

    VECTOR(Job *) jobs; // running
    int jobs_started;
    Strings history; // the commands that succeeded, as a script
    bool quitting;
};

extern const Names tuning_mode_names;

Workspace *workspace_new(void);
// No job may be running.
void workspace_free(Workspace *workspace);

// Lists the devices, which blocks, unless that is done or the device is a profile.
const Device *workspace_device(Workspace *workspace, Error *error);
// The same, but refuses a profile, saying why it can't run kernels.
const Device *workspace_real_device(Workspace *workspace, Error *error);
// By index, by a part of its name, or by a profile's path.
const Device *workspace_find_device(Workspace *workspace, const char *wish, Error *error);

const Catalog *workspace_catalog(Workspace *workspace, Error *error);
const Catalog *workspace_catalog_by_id(Workspace *workspace, CatalogId id, Error *error);

// A selector for the current device, catalog, mode and lists. Valid until the next command.
bool workspace_selector(Workspace *workspace, Selector *selector, Error *error);

// A LAYER argument: a name, a row number, a spec or a version_2 key. `name` may be NULL; it is set
// to the open layer's name, or else to the argument.
bool workspace_find_layer(const Workspace *workspace, const char *argument, Layer *layer,
                          const char **name, Error *error);
// LAYER... | all. Adds copies to `layers`.
bool workspace_find_layers(const Workspace *workspace, const Strings *arguments, LayerList *layers,
                           Error *error);
