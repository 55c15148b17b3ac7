// The environment variables that change what a driver does.
#include "device/drivers.h"

#include "base/hash.h"
#include "base/text.h"

#include <inttypes.h>
#include <string.h>
#include <unistd.h>

char *driver_settings_hash(void)
{
    static const char *const prefixes[] = {
        "AMD_",  "CL_", "CUDA_", "GPU_",      "HSA_",  "IGC_", "LD_",
        "MESA_", "NEO", "OCL_",  "OCLGRIND_", "POCL_", "ROC",  "RUSTICL_",
    };
    uint64_t sum = 0;
    for (char **variable = environ; *variable; variable++)
        for (size_t i = 0; i < COUNT_OF(prefixes); i++)
            if (text_starts_with(*variable, prefixes[i]) && !strstr(*variable, "VISIBLE_DEVICES="))
                sum += hash_string(HASH_START, *variable);
    return xasprintf("%016" PRIx64, sum);
}
