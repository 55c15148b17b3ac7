// The state that a tuning run's threads share. Each thread of the threads is a thread with a
// worker; the run's own thread keeps the time, stores the winners and talks to the owner.
#pragma once

#include "tune/run/item.h"

#include <pthread.h>

typedef struct TuneRun TuneRun;

typedef struct {
    TuneRun *run;
    const DeviceGroup *group;
    const Device *device;
    pthread_t id;
    int abort_descriptor;
    bool started, active;
    TuneItem *item;           // that it works on, or NULL
    const TuneItem *previous; // whose buffers its worker is likeliest to hold
} TuneThread;

struct TuneRun {
    const TuneRequest *request;
    Task *task;
    TuneItems items;
    TuneThread *threads;
    size_t thread_count;
    int wake_descriptor;         // tells the run's own thread that something has happened
    pthread_rwlock_t device_use; // shared, but by a trial that may have frozen the machine

    pthread_mutex_t mutex; // guards the items, the threads and what follows
    pthread_cond_t changed;
    double budget_seconds;  // 0 for no limit
    double closing_seconds; // of the budget, kept for the workers to end
    double paused_seconds;
    double paused_since; // 0 unless it is paused
    bool in_finals, stopping, stopped_by_user, ended;
    const TuneItem *latest; // of the latest trial
    int64_t trials;
    double trial_seconds; // that they took, added up
    bool failed;
    Error error; // why, when it failed
};

// Seconds since the budget began to run, pauses left out.
double run_seconds(const TuneRun *run);
// Infinite without a budget.
double run_seconds_left(const TuneRun *run);
// Ends the run early. The first error is the one reported.
void run_fail(TuneRun *run, const Error *error);
// Wakes the threads and the run's own thread.
void run_signal(TuneRun *run);
