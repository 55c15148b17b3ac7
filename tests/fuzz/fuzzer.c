// The libFuzzer entry point. FUZZ_TARGET names the target; scripts/fuzz sets it.
#include "targets.h"

#include <stdint.h>
#include <stdlib.h>
#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length);

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length)
{
    const char *name = getenv("FUZZ_TARGET");
    const FuzzTarget *target = fuzz_targets;
    while (target->name && (!name || strcmp(target->name, name) != 0))
        target++;
    if (!target->name)
        abort();
    Text input = {0};
    text_append_bytes(&input, (const char *)bytes, length);
    target->run(&input);
    text_free(&input);
    return 0;
}
