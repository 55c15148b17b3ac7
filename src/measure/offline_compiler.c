#include "measure/offline_compiler.h"

#include "base/child.h"
#include "base/clock.h"
#include "base/file.h"
#include "catalog/source/build_options.h"
#include "device/intel.h"
#include "device/size.h"
#include "measure/compiler_report.h"

#include <dirent.h>
#include <poll.h>
#include <string.h>
#include <unistd.h>

enum { LARGEST_OUTPUT_MIB = 256 };

// Each writes its output, and perhaps more, into the folder of its input.
typedef struct {
    const char *folder, *input;
    Strings options;
} CompilerCall;

const char *offline_compiler_name(const Device *device)
{
    SCOPED char *processor = device_amd_processor(device);
    return device->intel.ip_version ? "ocloc" : processor ? "clang" : NULL;
}

// Only macros and OpenCL's own options: clang has others that write files and load programs.
static Strings safe_options(const char *options)
{
    SCOPED_STRINGS Strings words = build_options_split(options);
    Strings kept = {0};
    for (size_t i = 0; i < words.count; i++) {
        const char *word = words.items[i];
        if (strcmp(word, "-D") == 0 && i + 1 < words.count)
            vector_push(&kept, xasprintf("-D%s", words.items[++i]));
        else if ((text_starts_with(word, "-D") && word[2]) || text_starts_with(word, "-cl-"))
            strings_add(&kept, word);
    }
    return kept;
}

static Strings ocloc_words(const Device *device, const CompilerCall *call)
{
    Strings words = strings_split("ocloc compile --format zebin -device", " ");
    vector_push(&words, intel_version_text(device));
    SCOPED Text options = {0};
    vector_each (option, &call->options)
        text_printf(&options, strchr(*option, ' ') ? "-D\"%s\" " : "%s ",
                    *option + (strchr(*option, ' ') ? strlen("-D") : 0));
    const char *rest[] = {"-file",      call->input, "-out_dir",
                          call->folder, "-options",  text_view(&options)};
    for (size_t i = 0; i < COUNT_OF(rest); i++)
        strings_add(&words, rest[i]);
    return words;
}

static Strings clang_words(const Device *device, const CompilerCall *call)
{
    Strings words = strings_split(
        "clang -x cl -cl-std=CL1.2 -target amdgcn-amd-amdhsa -mcode-object-version=4 -O3 -S", " ");
    SCOPED char *processor = device_amd_processor(device);
    vector_push(&words, xasprintf("-mcpu=%s", processor));
    vector_each (option, &call->options)
        strings_add(&words, *option);
    strings_add(&words, call->input);
    strings_add(&words, "-o");
    vector_push(&words, xasprintf("%s/program.s", call->folder));
    return words;
}

static bool keep_waiting(void *wait)
{
    poll(NULL, 0, CHILD_CHECK_MS);
    return wait_continue(wait, IGNORE_ERROR);
}

// Removes the folder, and keeps the text of the output that has a line `start`, from there on.
static void collect_report(const char *folder, const char *start, Text *report)
{
    DIR *listing = opendir(folder);
    for (struct dirent *entry; listing && (entry = readdir(listing));) {
        SCOPED char *path = xasprintf("%s/%s", folder, entry->d_name);
        SCOPED Text content = {0};
        if ((file_has_extension(path, ".bin") || file_has_extension(path, ".s")) &&
            file_read(path, LARGEST_OUTPUT_MIB * MEBIBYTE, &content, IGNORE_ERROR)) {
            const char *found = memmem(text_view(&content), content.length, start, strlen(start));
            text_append(report, found ? found : "");
        }
        unlink(path);
    }
    if (listing)
        closedir(listing);
    rmdir(folder);
}

static bool read_resources(ReportFormat format, const char *report, const Plan *plan,
                           OfflineBuild *build, Error *error)
{
    SCOPED_JSON cJSON *rows = cJSON_CreateArray();
    vector_each (launch, &plan->launches) {
        cJSON *row = json_append_object(rows);
        json_add_string(row, "entry", launch->entry);
        if (!compiler_report_read(format, report, row))
            return error_set(error, ERROR_DEVICE, "the compiler says nothing of the entry '%s'",
                             launch->entry);
    }
    build->resources = rows;
    rows = NULL;
    return true;
}

bool offline_compile(const Device *device, const Plan *plan, double timeout, Task *task,
                     OfflineBuild *build, Error *error)
{
    SCOPED char *folder = file_make_temporary_folder("compile", error);
    if (!folder)
        return false;
    SCOPED char *input = xasprintf("%s/program.cl", folder);
    bool is_intel = device->intel.ip_version;
    CompilerCall call = {folder, input, safe_options(plan->options)};
    SCOPED_STRINGS Strings words = (is_intel ? ocloc_words : clang_words)(device, &call);
    strings_free(&call.options);
    Wait wait = {task, .deadline = clock_now() + timeout};
    int status = file_write_atomic(input, plan->program, strlen(plan->program), error)
                     ? child_run(&words, &(Text){0}, &build->log,
                                 (ChildWatch){keep_waiting, &wait, .detached = true}, error)
                     : -1;
    SCOPED Text report = {0};
    collect_report(folder, is_intel ? "\nkernels:\n" : "\namdhsa.kernels:\n", &report);
    if (status < 0 && clock_now() >= wait.deadline)
        return error_set(error, ERROR_DEVICE, "%s took longer than %g s", words.items[0], timeout);
    if (status > 0)
        return error_set(error, ERROR_DEVICE, "%s can't compile it", words.items[0]);
    return status == 0 && read_resources(is_intel ? REPORT_ZEBIN : REPORT_AMDGPU,
                                         text_view(&report), plan, build, error);
}

void offline_build_free(OfflineBuild *build)
{
    text_free(&build->log);
    cJSON_Delete(build->resources);
}
