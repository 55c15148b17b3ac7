// What the host, the OpenVINO worker and the null driver agree on.
// The worker answers one request: compile.c writes it, and reads the answer.
#pragma once

#define OPENVINO_WORKER_NAME "tunescope-openvino-worker"
#define NULL_DRIVER_NAME "libtunescope-null-driver.so"
#define NULL_DRIVER_PROFILE_VARIABLE "TUNESCOPE_NULL_DRIVER_PROFILE"
