// The state that a tuning run's threads share. Each worker has a thread that takes work from the
// schedule; the run's own thread keeps the time, stores the winners and talks to the owner.
#pragma once

#include "tune/run/item.h"
#include "worker/pool.h"

#include <pthread.h>

typedef struct {
    const DeviceGroup *group;
    const Device *device;
    bool active;
    bool *holds;              // for each item's position, whether it is working on it
    size_t batch_size;        // how many it holds
    const TuneItem *previous; // whose buffers its worker is likeliest to have
} TuneThread;

typedef struct {
    const TuneRequest *request;
    Task *task;
    TuneItems items;
    VECTOR(TuneThread) threads; // in the order of the pool's
    WorkerPool *pool;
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
} TuneRun;

// Seconds since the budget began to run, pauses left out.
double run_seconds(const TuneRun *run);
// Infinite without a budget.
double run_seconds_left(const TuneRun *run);
// Ends the run early. The first error is the one reported.
void run_fail(TuneRun *run, const Error *error);
// Wakes all the run's threads.
void run_signal(TuneRun *run);
// With the mutex held: ends the work on the item or, for NULL, all work. A batch with other items
// in it goes on.
void run_abort(TuneRun *run, const TuneItem *item);
// For a run that has ended.
TuneResult run_result(const TuneRun *run);

// The rest are for the run's own thread, without the mutex.

// threads.c
void threads_start(TuneRun *run);
void threads_join(TuneRun *run);
// controls.c: sends progress and notes to the owner, and reads its pause, skip and stop requests.
void controls_exchange(TuneRun *run, TuneProgress *progress);
// winner/store_winners.c: a file that can't be written fails the run.
void store_bests(TuneRun *run, bool at_end);
// winner/keep_comparisons.c: for a run that has ended.
void keep_comparisons(const TuneRun *run);
