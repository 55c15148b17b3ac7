#include "check/case_command.h"

#include "base/file.h"
#include "base/shell_words.h"
#include "layer/spec.h"

// With the checks that are off by default.
#define OCLGRIND_COMMAND "oclgrind --data-races --uniform-writes --uninitialized"

char *case_bench_command(const Kernel *kernel, const Device *device, const TestCase *test)
{
    SCOPED_STRINGS Strings words = strings_split(
        device_is_simulated(device) ? OCLGRIND_COMMAND " tunescope" : "tunescope", " ");
    strings_add(&words, "--device");
    strings_printf(&words, "%d", device->index);
    if (!kernel->embedded) {
        strings_add(&words, "--kernels");
        vector_push(&words, file_folder_of(kernel->manifest_path));
    }
    strings_add(&words, "--force");
    strings_add(&words, kernel->name);
    strings_add(&words, "bench");
    vector_push(&words, spec_format(&test->layer));
    if (kernel->tunables.count) {
        strings_add(&words, "--config");
        vector_push(&words, config_format(kernel, &test->config));
    }
    return words_join(&words);
}
