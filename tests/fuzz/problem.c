// Problem files, with their sources and their data.
#include "targets.h"

#include "problem/data.h"
#include "problem/plan.h"
#include "problem/rules.h"

#include <assert.h>
#include <string.h>

enum { MOST_COUNTED = 64, MOST_FILLED_BYTES = 1 << 16 };

static char device_name[] = "device";
static const Device small_gpu = {.name = device_name,
                                 .compute_units = 4,
                                 .max_work_group_size = 256,
                                 .local_memory_bytes = 1024,
                                 .max_allocation_bytes = 1 << 20,
                                 .capabilities = BIT(CAPABILITY_IMAGES)};

// What is counted as valid fits, and survives being stored.
static void check_config(const ProblemSize *size, const Config *config)
{
    assert(problem_config_fits(size, &small_gpu, config, NULL));
    SCOPED_JSON cJSON *json = config_to_json(&size->kernel, config);
    Config stored = {0};
    bool applies = config_apply_json(&size->kernel, json, &stored, IGNORE_ERROR);
    assert(applies && memcmp(&stored, config, sizeof stored) == 0);
    const ProblemProgram *programs[] = {&size->problem->program, &size->problem->reference};
    for (size_t i = 0; i < COUNT_OF(programs) && programs[i]->kernel; i++) {
        ProblemPlan plan;
        if (problem_plan_make(size, programs[i], &small_gpu, config, &plan, IGNORE_ERROR))
            problem_plan_free(&plan);
    }
}

static void check_size(const ProblemSize *size)
{
    SCOPED_WITH(config_count_free)
    ConfigCount count = problem_count_configs(size, &small_gpu, NULL, MOST_COUNTED, NULL);
    assert(count.configs.count || count.ruled_out.count);
    if (count.configs.count)
        check_config(size, vector_last(&count.configs));
    vector_each (buffer, &size->buffers) {
        size_t bytes = (size_t)buffer->memory.bytes;
        SCOPED char *content = bytes && bytes <= MOST_FILLED_BYTES ? xmalloc(bytes) : NULL;
        if (content && data_fill(&buffer->first, &buffer->memory, 1, content, IGNORE_ERROR))
            data_fill(&buffer->expected, &buffer->memory, 1, content, IGNORE_ERROR);
    }
    free(problem_describe_verification(size));
}

// The problem, a NUL, its source, a NUL, and a .npy file.
void fuzz_problem(const Text *input)
{
    const char *text = text_view(input), *end = text + input->length;
    const char *source = text + strlen(text), *data;
    source += source < end;
    data = source + strlen(source);
    fuzz_save("kernel.cl", &(Text){(char *)source, (size_t)(data - source)});
    data += data < end;
    fuzz_save("data.npy", &(Text){(char *)data, (size_t)(end - data)});
    Problem *problem = problem_parse(text, "kernel.json", IGNORE_ERROR);
    if (!problem)
        return;
    check_size(vector_last(&problem->sizes));
    SCOPED_STRINGS Strings unused = problem_unused_tunables(problem);
    assert(unused.count <= problem->program.kernel->tunables.count);
    problem_free(problem);
}
