// What travels between a worker and its parent, as JSON. Each reader checks what it gets, since on
// a CPU a kernel can overwrite the worker's memory. Free what it fills even when it refuses.
#pragma once

#include "device/device.h"
#include "device/drivers.h"
#include "worker/trial_result.h"

// A buffer travels in pieces, since each message is copied at both ends. A request for inferences
// holds the device, so it is answered after about so many seconds.
enum { WIRE_PIECE_BYTES = 16 << 20, WIRE_MOST_INFERENCES = 1000 };
#define WIRE_INFERENCE_SECONDS 0.5

typedef VECTOR(double) Samples;

// An integer from 0 up to the limit.
bool wire_read_below(const cJSON *item, int64_t limit, int64_t *value);

cJSON *wire_from_effort(const Effort *effort);
Effort wire_to_effort(const cJSON *object);

// The others are members of an answer.

void wire_add_timing(const Timing *timing, cJSON *answer);
bool wire_to_timing(const cJSON *answer, Timing *timing, Error *error);
// Appends the times in samples_us: from 1 to `most`, each positive.
bool wire_to_samples(const cJSON *answer, size_t most, Samples *samples, Error *error);

void wire_add_devices(const DeviceList *devices, const DriverProblems *problems, cJSON *answer);
// Appends to both. A device that can't be read is a problem.
void wire_to_devices(const cJSON *answer, DeviceList *devices, DriverProblems *problems);

// Returns false, with its message, for the answer of a handler that failed.
bool wire_succeeded(const cJSON *answer, Error *error);
bool wire_fail_damaged(Error *error);
