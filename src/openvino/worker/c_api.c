#include "openvino/worker/c_api.h"

#include "base/file.h"

#include <dlfcn.h>
#include <string.h>

struct CApi ov;
static const char *(*last_message)(void);
static int first_element;

// Intel's archives leave it to setupvars.sh to show the loader their TBB.
static void load_bundled_tbb(const char *library)
{
    SCOPED char *folder = file_folder_of(library);
    SCOPED char *path = xasprintf("%s/../../3rdparty/tbb/lib/libtbb.so.12", folder);
    dlopen(path, RTLD_NOW);
}

// Type 4 is f32 since the API lost its "undefined" type, and was f16 before.
static bool find_first_element(Error *error)
{
    void *tensor;
    size_t size;
    if (!c_api_check(ov.tensor_create(4, (CApiShape){1, (int64_t[]){1}}, &tensor), error,
                     "OpenVINO can't create a tensor"))
        return false;
    ov.tensor_get_byte_size(tensor, &size);
    first_element = 4 - (size == sizeof(float) ? ELEMENT_F32 : ELEMENT_F16);
    return true;
}

bool c_api_load(const char *library, Error *error)
{
    load_bundled_tbb(library);
    void *handle = dlopen(library, RTLD_NOW);
    if (!handle)
        return error_set(error, ERROR_DEVICE, "OpenVINO can't be loaded: %s", dlerror());
    bool complete = (last_message = dlsym(handle, "ov_get_last_err_msg"));
#define C_API_FIND(name, ...) complete = (ov.name = dlsym(handle, "ov_" #name)) && complete;
    C_API_FUNCTIONS(C_API_FIND)
    if (!complete)
        return error_set(error, ERROR_DEVICE, "%s lacks a part of OpenVINO's C API", library);
    return find_first_element(error);
}

// Each level of the library that an error passes adds a line with a place in its source.
static bool is_source_place(const char *line)
{
    return (text_starts_with(line, "Exception from ") || text_starts_with(line, "Check '")) &&
           text_ends_with(line, ":");
}

bool c_api_check(int status, Error *error, const char *what)
{
    if (status == 0)
        return true;
    const char *whole = last_message();
    SCOPED_STRINGS Strings lines = strings_split(whole ? whole : "", "\n");
    SCOPED Text message = {0};
    vector_each (line, &lines) {
        const char *trimmed = text_trim(*line);
        if (*trimmed && !is_source_place(trimmed)) {
            text_separate(&message, " ");
            text_append(&message, trimmed);
        }
    }
    if (!message.length)
        text_printf(&message, "%s (status %d)", lines.items[0], status);
    error_set(error, ERROR_INPUT, "%s: %s", what, message.data);
    return false;
}

CApiElement c_api_element(int type)
{
    return (CApiElement)(type - first_element);
}
