// Starts the core's threads.
#pragma once

#include <pthread.h>
#include <stdbool.h>

// The thread has its creator's locale, which must outlive it, and leaves the signals from outside
// to the program's own threads. Sets errno when it fails.
bool thread_start(pthread_t *thread, void *(*function)(void *argument), void *argument);
