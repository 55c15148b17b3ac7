// Locks between processes. A long wait for one is reported, has a timeout and can be interrupted.
#pragma once

#include "base/error.h"

// How a thread that must wait reaches the user.
typedef struct {
    void (*tell)(void *context, const char *message);
    bool (*is_interrupted)(void *context);
    void *context;
} LockWatcher;

// For the calling thread. One that has no watcher, as the explorer's main thread, gives up soon.
void lock_set_watcher(LockWatcher watcher);

typedef struct {
    const char *what;    // "net.json", "the device"
    double usual_hold;   // seconds of waiting that deserve no remark, and aren't interrupted
    double most_seconds; // unless TUNESCOPE_LOCK_TIMEOUT says otherwise
    LockWatcher watcher;
    double started;
    bool told;
} LockWait;

// Call it after each failed try. It sleeps briefly, or returns false at the deadline or an
// interrupt.
bool lock_wait(LockWait *wait, Error *error);

// Takes flock's LOCK_SH or LOCK_EX on the open file `path`.
bool lock_descriptor(int descriptor, int operation, const char *path, Error *error);

// Locks a file that is replaced by renaming, through PATH.lock, which exists only while it is held.
// Returns a descriptor for file_unlock, or -1.
int file_lock(const char *path, Error *error);
void file_unlock(int lock, const char *path);
