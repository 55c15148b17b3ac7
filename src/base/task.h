// Long work on a thread of its own. The work blocks freely; its owner, the main loop, polls it.
#pragma once

#include "base/error.h"
#include "base/lock.h"
#include "base/vector.h"

typedef struct Task Task;

typedef struct {
    double fraction;     // negative while unknown
    double seconds_left; // negative while unknown
    char label[160];
} Progress;

// For the work. Each accepts a NULL task, which is never cancelled and calls its owner directly.

bool task_cancelled(const Task *task);
// Returns false, with an ERROR_INTERRUPTED, once the task is cancelled.
bool task_continue(const Task *task, Error *error);
// A descriptor to poll, which becomes and stays readable on cancellation; -1 for a NULL task.
int task_cancel_descriptor(const Task *task);
void task_report(Task *task, double fraction, double seconds_left, const char *format, ...)
    PRINTF_LIKE(4, 5);
// A remark for the user, shown as soon as the owner next serves the task.
void task_note(Task *task, const char *format, ...) PRINTF_LIKE(2, 3);
// Runs `function` on the owner's thread and waits for it: the only way to touch shared state.
// Any thread of the work may call it, also after cancellation.
void task_call_owner(Task *task, void (*function)(void *context), void *context);
// The same for a function that can fail.
typedef bool OwnerStep(void *context, Error *error);
bool task_ask_owner(Task *task, OwnerStep *step, void *context, Error *error);
// Notes a wait for a lock, and ends it on cancellation. The work's first thread has it already.
LockWatcher task_lock_watcher(Task *task);

// For the owner.

Task *task_start(void (*work)(Task *task, void *context), void *context);
// The same, but where that aborts, since there is no thread or descriptor left, this fails.
Task *task_try_start(void (*work)(Task *task, void *context), void *context, Error *error);
// Readable when there is something to serve.
int task_descriptor(const Task *task);
// Runs the waiting calls and moves the notes to `notes`. Returns whether the work has ended.
bool task_serve(Task *task, Strings *notes);
Progress task_progress(Task *task);
void task_cancel(Task *task);
// Only after the work has ended.
void task_free(Task *task);
