// Manifests with their expressions, and device profiles.
#include "targets.h"

#include "catalog/catalog.h"
#include "catalog/manifest.h"
#include "catalog/plan.h"
#include "layer/spec.h"
#include "select/verdict.h"

#include <assert.h>

static void judge(const Kernel *kernel, const Device *device)
{
    Error error;
    Layer layer;
    spec_parse("conv in=2x5x9x7 out=6 k=3 pad=1", &layer, &error);
    Verdict verdict = verdict_of(kernel, &layer, device);
    assert(verdict.usable == verdict_usable(kernel, &layer, device, NULL));
    assert(verdict.usable == (verdict.reasons.count == 0));
    Plan plan;
    if (verdict.usable && plan_make(kernel, &layer, device, &verdict.default_config, &plan, &error))
        plan_free(&plan);
    free(config_describe(kernel, &verdict.default_config));
    verdict_free(&verdict);
}

void fuzz_manifest(const Text *input)
{
    static char name[] = "device";
    Error error;
    fuzz_save("kernel.cl", &(Text){0});
    Kernel *kernel = manifest_load(fuzz_save("kernel.json", input), false, &error);
    if (kernel)
        judge(kernel,
              &(Device){.name = name, .max_work_group_size = 256, .local_memory_bytes = 1024});
    kernel_free(kernel);
}

void fuzz_profile(const Text *input)
{
    static Catalog *catalog;
    Error error;
    if (!catalog)
        catalog = catalog_load(CATALOG_BUILTIN, NULL, &error);
    Device *device = device_load_profile(fuzz_save("profile.json", input), &error);
    if (!device)
        return;
    vector_each (kernel, &catalog->kernels)
        judge(*kernel, device);
    device_free(device);
}
