// A model's inputs and outputs in the worker.
#pragma once

#include "worker/message.h"

// Applies the request's `batch` and `shapes`.
bool tensors_reshape(void *model, const cJSON *request, Error *error);
// Seeded values. Adds `stand_ins` to the answer for inputs whose size is open.
bool tensors_set_inputs(void *model, void *inference, uint64_t seed, cJSON *answer, Error *error);
bool tensors_get_outputs(void *model, void *inference, Message *answer, Error *error);
