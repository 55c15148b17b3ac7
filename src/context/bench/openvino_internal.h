// What openvino_bench.c uses of openvino_alternative.c.
#pragma once

#include "context/bench/openvino_bench.h"

// A row keeps its first failure.
void ov_bench_fail_row(OvBenchRow *row, const char *status, const char *reason);
// The job keeps the result.
const OvCompiled *ov_bench_compile(OvBench *job, const OvRequest *request, Task *task,
                                   Error *error);
// Turns the request's --config into its index.
bool ov_bench_find_index(OvBench *job, Task *task, Error *error);
Cache *ov_bench_alternative_cache(const OvBench *job, int64_t index);
// `request` has that cache. A compile that fails is the rows' failure, and no error.
bool ov_bench_time_alternative(OvBench *job, const OvRequest *request, Task *task, Error *error);
