#include "model/read/read.h"

#include "base/file.h"
#include "model/read/example.h"
#include "model/read/formats.h"

#include <string.h>
#include <unistd.h>

#define LARGEST_FILE (4096 * MEBIBYTE)
// libxml2 counts in an int.
#define LARGEST_XML (2047 * MEBIBYTE)

bool read_check_fetched(const char *path, const Text *content, Error *error)
{
    static const char pointer[] = "version https://git-lfs";
    if (content->length < strlen(pointer) || memcmp(content->data, pointer, strlen(pointer)) != 0)
        return true;
    return error_set(error, ERROR_INPUT,
                     "%s is a Git LFS pointer, not the file itself: fetch it with `git lfs pull`",
                     path);
}

static bool read_filled(const char *path, size_t limit, Text *content, Error *error)
{
    return file_read(path, limit, content, error) && read_check_fetched(path, content, error) &&
           (content->length || error_set(error, ERROR_INPUT, "%s is empty", path));
}

bool read_is_model(const char *path)
{
    return file_has_extension(path, ".onnx") || file_has_extension(path, ".xml") ||
           example_is_model(path);
}

bool read_model(const char *path, Graph *graph, Error *error)
{
    if (example_is_model(path))
        return example_build(path, graph, error);
    SCOPED Text content = {0};
    bool xml = file_has_extension(path, ".xml");
    if (!read_filled(path, xml ? LARGEST_XML : LARGEST_FILE, &content, error))
        return false;
    bool ok = (xml ? ir_read_model : onnx_read_model)(path, &content, graph, error);
    return (ok && graph_sort(graph, error)) || error_prefix(error, "%s", path);
}

bool read_tensor(const char *path, Pool *pool, Array *array, char **name, Error *error)
{
    SCOPED Text content = {0};
    *name = NULL;
    if (!read_filled(path, LARGEST_FILE, &content, error))
        return false;
    bool npy = npy_recognizes(&content) || file_has_extension(path, ".npy") ||
               file_has_extension(path, ".npz");
    bool ok = npy ? npy_read(&content, pool, array, error)
                  : onnx_read_tensor(path, &content, pool, array, name, error);
    return ok || error_prefix(error, "%s", path);
}

bool write_tensor_check(const char *path, Error *error)
{
    if (file_is_stdout(path))
        return !isatty(STDOUT_FILENO) ||
               error_set(error, ERROR_USAGE,
                         "a tensor is binary, and the standard output is a terminal");
    if (!file_has_extension(path, ".npy") && !file_has_extension(path, ".pb"))
        return error_set(error, ERROR_USAGE, "can't tell the format of %s: end it in .npy or .pb",
                         path);
    SCOPED char *folder = file_folder_of(path);
    return file_exists(folder) || error_errno(error, "can't write %s", path);
}

bool write_tensor(const char *path, const Array *array, const char *name, Error *error)
{
    SCOPED Text content = {0};
    if (!file_has_extension(path, ".pb"))
        npy_write(array, &content);
    else if (!onnx_write_tensor(array, name, &content, error))
        return false;
    return file_write_atomic(path, content.data, content.length, error);
}
