// Models and tensor files.
#include "targets.h"

#include "model/model.h"
#include "model/read/read.h"

static void load_model(const char *path)
{
    Error error;
    model_release(model_load(path, &(NetworkSettings){0}, &error));
}

void fuzz_onnx(const Text *input)
{
    load_model(fuzz_save("model.onnx", input));
}

// The input serves as its own weights.
void fuzz_ir(const Text *input)
{
    fuzz_save("model.bin", input);
    load_model(fuzz_save("model.xml", input));
}

void fuzz_tensor(const Text *input)
{
    Pool pool = {0};
    Array array;
    char *name = NULL;
    Error error;
    read_tensor(fuzz_save("tensor.pb", input), &pool, &array, &name, &error);
    free(name);
    pool_free(&pool);
}
