// A device's measured limits.
#pragma once

#include "worker/worker.h"

typedef struct {
    double gflops;     // of f32 multiply-adds
    double gflops_f16; // on tensor cores; without them, the same as gflops
    double gb_per_s;   // reading more memory than the caches hold
    double launch_us;  // of a kernel that does nothing; 0 in a file that is older than this figure
    bool sm_90a;       // the tensor cores' rate is that of wgmma
} Roofline;

// What was last measured for this device and driver on this machine, if anything.
bool roofline_load(const Device *device, Roofline *roofline);
// Also saves it, where the data folder can be written.
bool roofline_measure(Worker *worker, const Wait *wait, Roofline *roofline, Error *error);
// The same with a worker of its own.
bool roofline_measure_alone(const Device *device, Task *task, Roofline *roofline, Error *error);
// The caller frees it.
char *roofline_path(const Device *device);
Roofline roofline_from_json(const cJSON *object);
void roofline_to_json(const Roofline *roofline, cJSON *object);
