// Cache files.
#include "targets.h"

void fuzz_cache(const Text *input)
{
    fuzz_save("cache.json", input);
    fuzz_run_script("cache stats --cache cache.json; cache list; cache lint; cache dedupe;"
                    "cache set --units 24 1 kernel 0; cache diff cache.json cache.json; undo;"
                    "cache repair cache.json --dry-run -o repaired.json");
}
