// Gives each request to its handler.
#pragma once

#include "worker/serve/state.h"

// When the handler fails, the answer has `error`, and `faulted` if the device is no more use.
Message dispatch_answer(WorkerState *state, const Message *request);
// Frees all that the handlers have kept, and closes the device.
void dispatch_end(WorkerState *state);
