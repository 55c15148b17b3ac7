// What is open. It belongs to the main thread. Devices, catalogs and caches load on first use.
#pragma once

#include "command/job.h"
#include "device/drivers.h"
#include "layer/list.h"
#include "model/network.h"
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
    bool layers_edited;  // since they were opened or saved

    struct Model *model;            // that they came from, or NULL
    cJSON *last_run;                // the data of its latest `run`, or NULL
    NetworkSettings model_settings; // for the models that are opened
    struct ModelChoices *choices;   // see command/layers/choices.h
    unsigned long choices_revision; // at which they were last found to match the layers

    DeviceList devices; // those that are here, then the profiles opened; none is ever removed
    bool devices_listed;
    DriverProblems driver_problems;
    const Device *device; // NULL until one is needed
    char *device_wish;    // a --device that no command has needed yet

    CatalogId catalog_id;
    Catalog *catalogs[CATALOG_COUNT];
    VECTOR(Catalog *) retired_catalogs; // replaced by a reload, but jobs may still use them
    Strings kernel_folders;
    Strings kernel_files; // the manifests, sources and includes that were read from the disk
    Strings forced, denied;
    TuningMode mode;
    bool offline_disabled;
    struct Neighbours *neighbours;

    struct OpenCaches *caches; // see command/cache/open.h

    struct TuneProgress *tuning; // the running or latest tuning, or NULL

    struct BenchTimes *bench_times; // see command/run/times.h

    VECTOR(Job *) jobs;           // running
    VECTOR(Job *) abandoned_jobs; // cancelled and reported, but their threads haven't ended
    int jobs_started;
    Strings history;           // the commands that succeeded, as a script
    const char *script_path;   // that the commands come from, or NULL
    bool full_screen;          // the explorer has the standard output
    bool (*interrupted)(void); // whether a signal waits for the front; may be NULL
    bool quitting;
};

extern const Names tuning_mode_names;

Workspace *workspace_new(void);
// No job may be running, not even an abandoned one.
void workspace_free(Workspace *workspace);

// Lists the devices, which blocks, unless that is done or the device is a profile.
const Device *workspace_device(Workspace *workspace, Error *error);
// The same, but refuses a profile, saying why it can't run kernels.
const Device *workspace_real_device(Workspace *workspace, Error *error);
// By index, by a part of its name, or by a profile's path.
const Device *workspace_find_device(Workspace *workspace, const char *wish, Error *error);

const Catalog *workspace_catalog(Workspace *workspace, Error *error);
const Catalog *workspace_catalog_by_id(Workspace *workspace, CatalogId id, Error *error);

// Loads the current catalog again, with `folders`, which replace the workspace's on success.
bool workspace_reload_catalog(Workspace *workspace, const Strings *folders, Error *error);

// A selector for the current device, catalog, mode and lists. Valid until the next command.
bool workspace_selector(Workspace *workspace, Selector *selector, Error *error);
// The same for any device and cache. The caller keeps `neighbours`, and frees it in the end.
Selector workspace_selector_for(Workspace *workspace, const Catalog *catalog, const Device *device,
                                const Cache *cache, struct Neighbours **neighbours);

// A LAYER argument: a name, a row number, a spec or a version_2 key. `name` may be NULL; it is set
// to the open layer's name, or else to the argument.
bool workspace_find_layer(const Workspace *workspace, const char *argument, Layer *layer,
                          const char **name, Error *error);
// The same for a command's arguments, which may be the words of an unquoted spec.
bool workspace_find_spelt_layer(const Workspace *workspace, const Strings *arguments, Layer *layer,
                                const char **name, Error *error);
// An open layer, by its name or row number.
NamedLayer *workspace_find_row(const Workspace *workspace, const char *argument, Error *error);
// Takes over `layers` in place of the open ones.
void workspace_set_layers(Workspace *workspace, LayerList *layers, const char *origin);
// "all" in any case, unless a layer has that name.
bool workspace_means_all(const Workspace *workspace, const char *argument);
// LAYER... | all. Adds copies to `layers`.
bool workspace_find_layers(const Workspace *workspace, const Strings *arguments, LayerList *layers,
                           Error *error);
