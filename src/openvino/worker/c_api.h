// The part of OpenVINO's C API that the worker calls. The library is opened at run time.
#pragma once

#include "base/error.h"

#include <stdint.h>

typedef struct {
    int64_t rank, *sizes;
} CApiShape;

// Both are -1 where nothing is known.
typedef struct {
    int64_t least, most;
} CApiRange;

typedef struct {
    CApiRange rank, *sizes;
} CApiPartialShape;

typedef struct {
    enum { C_API_NOT_RUN, C_API_OPTIMIZED_OUT, C_API_EXECUTED } status;
    int64_t device_us, host_us;
    const char *name, *kernel, *type;
} CApiCounter;

typedef struct {
    CApiCounter *items;
    size_t count;
} CApiCounters;

// Each returns 0 on success. Handles are `void *`.
// clang-format off
#define C_API_FUNCTIONS(each) \
    each(core_create_with_config, const char *xml, void **core) \
    each(core_read_model, void *core, const char *path, const char *weights, void **model) \
    each(core_compile_model, void *core, void *model, const char *device, size_t words, void **compiled, ...) \
    each(model_inputs_size, void *model, size_t *count) \
    each(model_outputs_size, void *model, size_t *count) \
    each(model_const_input_by_index, void *model, size_t index, void **port) \
    each(model_const_output_by_index, void *model, size_t index, void **port) \
    each(model_reshape_by_port_indexes, void *model, const size_t *indices, const CApiPartialShape *shapes, size_t count) \
    each(port_get_any_name, void *port, char **name) \
    each(port_get_partial_shape, void *port, CApiPartialShape *shape) \
    each(port_get_element_type, void *port, int *type) \
    each(compiled_model_create_infer_request, void *compiled, void **request) \
    each(infer_request_set_input_tensor_by_index, void *request, size_t index, void *tensor) \
    each(infer_request_get_output_tensor_by_index, void *request, size_t index, void **tensor) \
    each(infer_request_infer, void *request) \
    each(infer_request_get_profiling_info, void *request, CApiCounters *counters) \
    each(tensor_create, int type, CApiShape shape, void **tensor) \
    each(tensor_get_element_type, void *tensor, int *type) \
    each(tensor_get_size, void *tensor, size_t *count) \
    each(tensor_get_byte_size, void *tensor, size_t *size) \
    each(tensor_data, void *tensor, void **data)
// clang-format on

#define C_API_MEMBER(name, ...) int (*(name))(__VA_ARGS__);

// After c_api_load, ov.tensor_data is ov_tensor_data, and so on.
extern struct CApi {
    C_API_FUNCTIONS(C_API_MEMBER)
} ov;

// In the order of the API's numbers, which differ between releases by a constant.
typedef enum {
    ELEMENT_BOOLEAN,
    ELEMENT_BF16,
    ELEMENT_F16,
    ELEMENT_F32,
    ELEMENT_F64,
    ELEMENT_I4,
    ELEMENT_I8,
    ELEMENT_I16,
    ELEMENT_I32,
    ELEMENT_I64,
} CApiElement;

bool c_api_load(const char *library, Error *error);
// Returns whether `status` is 0. The error is "WHAT: " and OpenVINO's message.
bool c_api_check(int status, Error *error, const char *what);
// Types past ELEMENT_I64 are unsigned, or rare.
CApiElement c_api_element(int type);
