// Device buffers between guard zones. The worker keeps them, by name, for later trials.
#pragma once

#include "worker/serve/state.h"

// The two bytes that fill a guard zone. They differ from each other and from an output's poison,
// so that copying one to another shows.
typedef enum {
    GUARD_INPUT = 0x7fff,   // NaNs, which spoil any result that reads them
    GUARD_SCRATCH = 0x5a5a, // a huge number, which does too
    GUARD_OUTPUT = 0xa5a5,
} Guard;

typedef struct {
    cl_mem memory; // what kernels get: a part of `whole`
    cl_mem whole;
    size_t bytes, guard_bytes;
    Guard guard;
    bool written;
    uint64_t checksum; // of what was written
    char *name;
    uint64_t last_round;
} Buffer;

// Lets the worker drop the buffers given out so far, when it needs their room.
void buffers_start_round(WorkerState *state);
// The buffer of that name and size, which is new unless the worker still has it.
Buffer *buffer_get(WorkerState *state, const char *name, size_t bytes, Guard guard, Error *error);
void buffers_free(WorkerState *state);

// Host memory for the buffer's content, valid until the next call of this or buffer_read.
void *buffer_staging(WorkerState *state, const Buffer *buffer);
bool buffer_write(WorkerState *state, Buffer *buffer, const void *content, Error *error);
// Queues it, without waiting.
bool buffer_fill(WorkerState *state, const Buffer *buffer, uint8_t byte, Error *error);
// The content, in the staging memory.
const void *buffer_read(WorkerState *state, const Buffer *buffer, Error *error);

// Both name the buffer as `what` in their error.
bool buffer_check_guards(WorkerState *state, const Buffer *buffer, const char *what, Error *error);
bool buffer_check_unchanged(WorkerState *state, const Buffer *buffer, const char *what,
                            Error *error);
