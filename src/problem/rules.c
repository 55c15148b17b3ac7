#include "problem/rules.h"

#include "base/number.h"
#include "problem/plan.h"
#include "select/verdict.h"

#include <pthread.h>

enum { NEARBY_TRIES = 3000, QUICK_COUNT = 2000 };

static bool add_fault(Reasons *reasons, const Error *error)
{
    return reasons_add(reasons, CHECK_CONSTRAINT, "-", "-", "%s", error->message);
}

static bool arguments_fit(Binding *binding, const Stage *stage, const ProblemStage *extra,
                          bool *timed, Reasons *reasons)
{
    StageSizes sizes;
    Error error;
    if (!binding_stage_sizes(binding, stage, &sizes, &error))
        return add_fault(reasons, &error);
    if (sizes.skipped)
        return true;
    *timed |= !stage->prepares;
    double local_bytes = (double)sizes.local_memory;
    vector_each (argument, &extra->arguments) {
        int64_t bytes = 0;
        if (!binding_size(binding, argument->local_bytes, 0, &bytes, &error) ||
            !problem_argument_compute(binding, argument, NULL, &error))
            return add_fault(reasons, &error);
        local_bytes += (double)bytes;
    }
    return verdict_within_limit("bytes of local memory", local_bytes,
                                max_i64(binding->scope.device->local_memory_bytes, 1), reasons);
}

static bool buffers_fit(Binding *binding, const ProblemSize *size, Reasons *reasons)
{
    const Device *device = binding->scope.device;
    double total = 0;
    vector_each (buffer, &size->buffers) {
        int64_t bytes;
        Error error;
        if (!problem_buffer_bytes(binding, buffer, &bytes, &error))
            return add_fault(reasons, &error);
        if (buffer->memory.image.width && !device_has(device, CAPABILITY_IMAGES))
            return reasons_add(reasons, CHECK_RESOURCES, "no images", "needs images",
                               "needs images, which the device lacks");
        if (!verdict_within_limit("bytes in one buffer", (double)bytes,
                                  device->max_allocation_bytes, reasons))
            return false;
        total += buffer->memory.parent == NO_PARENT ? (double)bytes : 0;
    }
    return verdict_within_limit("bytes of memory", total, device->global_memory_bytes, reasons);
}

bool problem_config_fits(const ProblemSize *size, const Device *device, const Config *config,
                         Reasons *reasons)
{
    const Kernel *kernel = &size->kernel;
    if (!verdict_config_fits(kernel, NULL, device, config, reasons))
        return false;
    Binding binding;
    bool timed = false;
    binding_init(&binding, kernel, NULL, device, config);
    for (size_t i = 0; i < kernel->stages.count; i++)
        if (!arguments_fit(&binding, &kernel->stages.items[i],
                           &size->problem->program.stages.items[i], &timed, reasons))
            return false;
    return timed ? buffers_fit(&binding, size, reasons)
                 : reasons_add(reasons, CHECK_CONSTRAINT, "-", "-",
                               "'when' leaves out every timed stage");
}

uint32_t problem_launch_tunables(const ProblemSize *size)
{
    const Kernel *kernel = &size->kernel;
    uint32_t set = 0;
    vector_each (stage, &kernel->stages) {
        set |= kernel_tunables_in(kernel, stage->when) |
               kernel_tunables_in(kernel, stage->local_memory);
        for (int i = 0; i < stage->dimensions; i++)
            set |= kernel_tunables_in(kernel, stage->global[i]) |
                   kernel_tunables_in(kernel, stage->local[i]) |
                   kernel_tunables_in(kernel, stage->offset[i]);
    }
    vector_each (stage, &size->problem->program.stages) {
        vector_each (argument, &stage->arguments) {
            set |= kernel_tunables_in(kernel, argument->local_bytes);
            vector_each (scalar, &argument->computed)
                set |= kernel_tunables_in(kernel, scalar->expression);
        }
    }
    vector_each (buffer, &size->buffers)
        set |= kernel_tunables_in(kernel, buffer->count);
    return set;
}

static int distance(const Config *a, const Config *b)
{
    int steps = 0;
    for (size_t i = 0; i < MAX_TUNABLES; i++)
        steps += abs(a->choice[i] - b->choice[i]);
    return steps;
}

// A search of a sparse space may take seconds, and a list of rows asks at every change.
struct KnownDefault {
    const Device *device;
    bool found;
    Config config;
    Error error;
};

static void search_default(const ProblemSize *size, const Config *wanted,
                           struct KnownDefault *known)
{
    SCOPED_WITH(config_count_free)
    ConfigCount count = problem_count_configs(size, known->device, NULL, QUICK_COUNT, NULL);
    if (!count.configs.count && !count.exact) {
        config_count_free(&count);
        count = problem_count_configs(size, known->device, NULL, CONFIG_COUNT_THOROUGH, NULL);
    }
    vector_each (other, &count.configs) {
        if (!known->found || distance(other, wanted) < distance(&known->config, wanted))
            known->config = *other;
        known->found = true;
    }
    if (!known->found)
        error_set(&known->error, ERROR_INPUT, "%s: %s",
                  count.exact ? "every configuration is ruled out"
                              : "no valid configuration was found",
                  count.ruled_out.items->example.message);
}

bool problem_default_config(const ProblemSize *size, const Device *device, Config *config,
                            Error *error)
{
    static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
    Config wanted;
    if (!binding_preferred_config(&size->kernel, NULL, device, &wanted, error))
        return error_prefix(error, "a tunable's default");
    *config = wanted;
    if (default_config_fit(&size->kernel, NULL, device, NEARBY_TRIES, config) &&
        problem_config_fits(size, device, config, NULL))
        return true;
    pthread_mutex_lock(&mutex);
    struct KnownDefault **known = &((ProblemSize *)size)->known_default;
    if (!*known || (*known)->device != device) {
        *known = xreallocarray(*known, 1, sizeof **known);
        **known = (struct KnownDefault){device};
        search_default(size, &wanted, *known);
    }
    bool found = (*known)->found;
    *config = found ? (*known)->config : wanted;
    if (!found)
        *error = (*known)->error;
    pthread_mutex_unlock(&mutex);
    return found;
}

Strings problem_unused_tunables(const Problem *problem)
{
    const Kernel *kernel = problem->program.kernel;
    uint32_t used = problem_launch_tunables(problem->sizes.items);
    vector_each (stage, &problem->program.stages)
        vector_each (part, &stage->options)
            used |= kernel_tunables_in(kernel, part->expression);
    Strings unused = {0};
    for (size_t i = 0; i < kernel->tunables.count; i++) {
        const Tunable *tunable = &kernel->tunables.items[i];
        if (!(used & BIT(i)) && !tunable->options.count &&
            (tunable->no_macro || !problem_names_tunable(kernel, kernel->options, tunable)))
            strings_add(&unused, tunable->name);
    }
    return unused;
}
