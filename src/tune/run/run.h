// The state that a tuning run's threads share. Each hand of the crew is a thread with a worker; the
// run's own thread keeps the time, stores the winners and talks to the owner.
#pragma once

#include "tune/run/item.h"

#include <pthread.h>

typedef struct Run Run;

typedef struct {
    Run *run;
    const Site *site;
    const Device *device;
    pthread_t thread;
    int abort_descriptor;
    bool started, active;
    Subject *subject;        // that it works on, or NULL
    const Subject *previous; // whose buffers its worker is likeliest to hold
} Hand;

struct Run {
    const TuneRequest *request;
    Task *task;
    Subjects subjects;
    Hand *hands;
    size_t hand_count;
    int wake_descriptor;         // tells the run's own thread that something has happened
    pthread_rwlock_t device_use; // shared, but by a trial that may have frozen the machine

    pthread_mutex_t mutex; // guards the subjects, the hands and what follows
    pthread_cond_t changed;
    double budget_seconds;  // 0 for no limit
    double closing_seconds; // of the budget, kept for the workers to end
    double paused_seconds;
    double paused_since; // 0 unless it is paused
    bool in_finals, stopping, stopped_by_user, ended;
    const Subject *latest; // of the latest trial
    int64_t trials;
    double trial_seconds; // that they took, added up
    bool failed;
    Error error; // why, when it failed
};

// Seconds since the budget began to run, pauses left out.
double run_seconds(const Run *run);
// Infinite without a budget.
double run_seconds_left(const Run *run);
// Ends the run early. The first error is the one reported.
void run_fail(Run *run, const Error *error);
// Wakes the hands and the run's own thread.
void run_signal(Run *run);
