// Takes the ONNX reader's place in a build without it.
#include "model/read/formats.h"

#define UNUSED __attribute__((unused))

static bool refuse(Error *error)
{
    return error_set(error, ERROR_USAGE,
                     "this tunescope was built without ONNX: install libprotobuf-c-dev, "
                     "protobuf-c-compiler and libonnx-dev, and build with -Donnx=enabled");
}

bool onnx_read_model(UNUSED const char *path, UNUSED const Text *content, UNUSED Graph *graph,
                     Error *error)
{
    return refuse(error);
}

bool onnx_read_tensor(UNUSED const char *path, UNUSED const Text *content, UNUSED Pool *pool,
                      UNUSED Array *array, UNUSED char **name, Error *error)
{
    return refuse(error);
}

bool onnx_write_tensor(UNUSED const Array *array, UNUSED const char *name, UNUSED Text *content,
                       Error *error)
{
    return refuse(error);
}
