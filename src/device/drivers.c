#include "device/drivers.h"

#include "base/file.h"

#include <dirent.h>
#include <dlfcn.h>
#include <string.h>
#include <unistd.h>

const char drivers_loader_advice[] =
    "Install an OpenCL loader (on Debian or Ubuntu, ocl-icd-libopencl1), or add the folder of "
    "its " DRIVERS_LOADER " to LD_LIBRARY_PATH";
const char drivers_advice[] =
    "Install an OpenCL driver. On Debian or Ubuntu: pocl-opencl-icd runs on any CPU and "
    "intel-opencl-icd on Intel GPUs; NVIDIA's comes with its driver. " DRIVERS_AMD_ADVICE;

void driver_problems_add(DriverProblems *problems, DriverFault fault, const char *format, ...)
{
    Text message = {0};
    text_printf_arguments(&message, format);
    vector_push(problems, (DriverProblem){fault, text_take(&message)});
}

void driver_problems_free(DriverProblems *problems)
{
    vector_each (problem, problems) {
        free(problem->message);
        free(problem->log);
    }
    vector_free(problems);
}

const char *drivers_open_loader(Error *error)
{
    if (!dlopen(DRIVERS_LOADER, RTLD_LAZY | RTLD_GLOBAL)) {
        error_set(error, ERROR_DEVICE, "it can't be loaded: %s", dlerror());
        return NULL;
    }
    Dl_info library = {.dli_fname = DRIVERS_LOADER};
    dladdr(dlsym(RTLD_DEFAULT, "clGetPlatformIDs"), &library);
    return library.dli_fname;
}

static const char *variable_or(const char *name, const char *otherwise)
{
    const char *value = getenv(name);
    return value && *value ? value : otherwise;
}

static const char *vendors_folder(void)
{
    return variable_or("OPENCL_VENDOR_PATH", "/etc/OpenCL/vendors");
}

const char *drivers_place(void)
{
    return variable_or("OCL_ICD_VENDORS", vendors_folder());
}

static void add_library(const char *library, Strings *libraries)
{
    if (!strings_contain(libraries, library))
        strings_add(libraries, library);
}

static void add_icd_file(const char *path, Strings *libraries, DriverProblems *problems)
{
    Error error;
    char *text = file_read_text(path, MEBIBYTE, &error);
    if (!text) {
        driver_problems_add(problems, DRIVER_BAD_ICD_FILE, "%s", error.message);
        return;
    }
    text[strcspn(text, "\n")] = '\0';
    const char *library = text_trim(text);
    if (*library)
        add_library(library, libraries);
    else
        driver_problems_add(problems, DRIVER_BAD_ICD_FILE, "%s names no library on its first line",
                            path);
    free(text);
}

static bool add_folder(const char *folder, Strings *libraries, DriverProblems *problems)
{
    struct dirent **entries;
    int count = scandir(folder, &entries, NULL, alphasort);
    if (count < 0)
        return false;
    for (int i = 0; i < count; i++) {
        SCOPED char *path = xasprintf("%s/%s", folder, entries[i]->d_name);
        if (text_ends_with(path, ".icd"))
            add_icd_file(path, libraries, problems);
        free(entries[i]);
    }
    free(entries);
    return true;
}

// As libOpenCL(7) defines OCL_ICD_VENDORS: a folder, an .icd file or a library.
static void add_vendors(Strings *libraries, DriverProblems *problems)
{
    const char *place = drivers_place();
    if (add_folder(place, libraries, problems) || !variable_or("OCL_ICD_VENDORS", NULL))
        return;
    if (!text_ends_with(place, ".icd")) {
        add_library(place, libraries);
        return;
    }
    SCOPED char *installed = xasprintf("%s/%s", vendors_folder(), place);
    add_icd_file(!strchr(place, '/') && file_exists(installed) ? installed : place, libraries,
                 problems);
}

void drivers_find(Strings *libraries, DriverProblems *problems)
{
    // Khronos' loader, and NVIDIA's, load these as well.
    SCOPED_STRINGS Strings listed = strings_split(variable_or("OCL_ICD_FILENAMES", ""), ":");
    vector_each (library, &listed)
        if (**library)
            add_library(*library, libraries);
    add_vendors(libraries, problems);
}

Strings drivers_environment(const char *library)
{
    Strings variables = {0};
    for (char **variable = environ; *variable; variable++)
        if (!library || !(text_starts_with(*variable, "OCL_ICD_VENDORS=") ||
                          text_starts_with(*variable, "OCL_ICD_FILENAMES=")))
            strings_add(&variables, *variable);
    if (library) {
        // ocl-icd loads the first as a library. Khronos' loader finds no such folder, and loads
        // the second.
        strings_printf(&variables, "OCL_ICD_VENDORS=%s", library);
        strings_printf(&variables, "OCL_ICD_FILENAMES=%s", library);
    }
    return variables;
}
