// A worker process as its parent sees it: started, asked, waited for and killed.
#pragma once

#include "worker/message.h"
#include "worker/wait.h"

typedef struct Process Process;

// Starts tunescope-worker, with one driver's library in sight, or all of them for NULL.
Process *process_start(const char *library, Error *error);
// The same for another program that is installed beside it.
Process *process_start_program(const char *name, const char *library, Error *error);
// For a new process and a short request, which the socket takes at once. A death shows later.
void process_send(Process *process, const Message *request);
// Sends the request, or with NULL awaits the answer to process_send's. Appends what the process
// prints to `output`. Unless it answers in time, it is killed.
CallStatus process_call(Process *process, const Message *request, double seconds, const Wait *wait,
                        Message *answer, Text *output, Error *error);
// For a process that has no request to answer.
bool process_has_died(const Process *process);
// Suspends every other worker process of this program, new ones too; NULL lets them go on.
void process_run_alone(const Process *process);
void process_kill(Process *process);
// Gives it a moment to end by itself.
void process_free(Process *process);
