// A kernel that keeps the device busy while the host queues a batch of launches behind it.
#pragma once

#include "worker/serve/session.h"

// Builds it, the first time.
bool spin_kernel_get_ready(Session *session, Error *error);
// Starts one that lasts about as long as the host needs to queue `launches`.
bool spin_kernel_start(Session *session, size_t launches, cl_event *event, Error *error);
// Learns from how long the latest one lasted, and how long the host took.
void spin_kernel_learn(Session *session, double blocked_us, double queueing_us);
void spin_kernel_free(Session *session);
