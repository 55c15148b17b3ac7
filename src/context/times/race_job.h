// A race under the context's settings, for any target.
#pragma once

#include "context/times/kept_times.h"
#include "tune/race.h"

typedef struct RaceJob RaceJob;

struct RaceJob {
    Context *context; // only for the task's owner
    const Device *device;
    TimeSources sources;
    Race race;
    Strings notes;

    // For a kind of row to fill, on the owner's thread.
    void *state;
    TuneRequest *request;                                // in the state
    bool (*run)(RaceJob *job, Task *task, Error *error); // NULL for race_run alone
    void (*release)(void *state);
};

// Fills in what is a kind's, for LAYER... | all. The job is freed after a failure too.
typedef bool RacePreparation(RaceJob *job, const Strings *arguments, Error *error);
RacePreparation race_prepare_layers, race_prepare_plugin;

// On the owner's thread.
bool race_job_prepare(RaceJob *job, RacePreparation *prepare, const Strings *arguments,
                      Error *error);
// It measures the roofline too, if the device has none.
bool race_job_run(RaceJob *job, Task *task, Error *error);
void race_job_free(RaceJob *job);
