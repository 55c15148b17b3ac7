// What the disk knows of the current device's times: the journals of its caches, its timings file
// and its roofline. They are read when first needed, and again once a file has changed.
#pragma once

#include "context/context.h"
#include "measure/baseline.h"
#include "measure/roofline.h"
#include "tune/journal/known_times.h"

// One reading. It never changes once it is made, so a job may retain it.
typedef struct TimesReading TimesReading;

// What rows' times are taken from and compared with.
typedef struct {
    const KnownTimes *known; // may be NULL
    Roofline roofline;       // zeroed until it is measured
    Baseline *baseline;      // may be NULL
    TimesReading *reading;   // that `known` belongs to
} TimeSources;

typedef struct KeptTimes {
    TimesReading *latest;
    bool read_by_front;            // so it is never read on demand, which could hold up a key
    unsigned long changes;         // of what context_time_sources gives
    cJSON *unsaved;                // lines that the timings file didn't take
    const Device *roofline_device; // that the next belongs to
    Roofline roofline;
    const Device *probed_device; // the latest whose roofline a command has measured for itself
    Baseline *baseline;          // pinned, or NULL
} KeptTimes;

void kept_times_free(KeptTimes *times);

// It blocks if it has to read. Valid until the next command, unless it is retained.
TimeSources context_time_sources(Context *context);
TimeSources time_sources_retain(TimeSources sources);
void time_sources_release(TimeSources *sources);

// To read without blocking. NULL if there is no need; otherwise make it, on any thread, and keep
// it.
TimesReading *context_begin_reading(Context *context);
void times_reading_make(TimesReading *reading, const Task *task);
// Takes it over.
void context_keep_reading(Context *context, TimesReading *reading);
void times_reading_release(TimesReading *reading);

// Lines for the timings file. Where that can't be written, they last for the session.
void context_keep_timings(Context *context, const Device *device, const cJSON *lines);
void context_keep_roofline(Context *context, const Device *device, const Roofline *roofline);
// Takes it over. It may be NULL.
void context_pin_baseline(Context *context, Baseline *baseline);
