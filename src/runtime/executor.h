// A network on the device: buffers that its layers pass to each other, and the layers in the order
// that they run. `run` has one in its worker, and the library one in its caller's context.
#pragma once

#include "runtime/launches.h"

typedef struct Executor Executor;

// The runtime must outlive it. Loading uses the runtime's queue, and waits for it.
Executor *executor_new(Runtime *runtime);
// Accepts NULL. What is still queued goes on.
void executor_free(Executor *executor);

// A buffer of zeros. Buffers are counted from 0 in the order that they were added.
bool executor_add_buffer(Executor *executor, size_t bytes, Error *error);
bool executor_write(Executor *executor, int buffer, size_t offset, size_t bytes,
                    const void *content, Error *error);
bool executor_read(Executor *executor, int buffer, size_t offset, size_t bytes, void *content,
                   Error *error);
// Takes over the plan, builds it, and runs it once, with its prepare stages. `buffers` is indexed
// by BufferId, with -1 for those that the layer lacks.
bool executor_add_layer(Executor *executor, Plan *plan, const int buffers[BUFFER_COUNT],
                        Error *error);
// NULL when there is none at that position.
const BuiltPlan *executor_layer(const Executor *executor, size_t position);

// After the last layer: from now on each inference is given memory for this buffer. A buffer of -1
// is an input that nothing reads. Inputs come before outputs.
void executor_add_port(Executor *executor, int buffer, size_t bytes, bool is_output);
// Queues one inference, which starts after the place's events and after the previous inference, on
// a queue that may be out of order. `ports` has memory for each port. `done` may be NULL; it gets
// an event to release, unless there was nothing to queue.
bool executor_enqueue(Executor *executor, const QueuePlace *place, const cl_mem *ports,
                      cl_event *done, Error *error);
