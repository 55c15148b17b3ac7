// Makes a size's data, and finds its right outputs.
#include "problem/expected_outputs.h"

#include "base/number.h"
#include "problem/data.h"
#include "problem/rules.h"

#include <math.h>
#include <string.h>
#include <sys/mman.h>

enum { PAGE_BYTES = 4096, MOST_PROBES = 6 };
// For kernels with roots, logarithms or divisions.
#define POSITIVE_LOW 0.25
// A reference may be far slower than what is tuned.
#define LEAST_REFERENCE_SECONDS 120.0

typedef struct {
    ProblemReference *reference;
    const ProblemSize *size;
    ProblemRunner runner;
    uint64_t seed;
    bool positive; // reals without a range of their own are
    char *block;
    size_t kept_bytes; // the rest of the block is only for comparing runs
    ExpectedOutputs outputs;
    const ProblemProgram *program; // that computes outputs, or NULL
    Config config;
    char *maker;
    bool *is_bad_file;
    Error *error;
} ReferenceMaking;

static int64_t take_room(size_t *used, const Memory *memory)
{
    int64_t start = (int64_t)*used;
    *used += (size_t)round_up(memory->bytes, PAGE_BYTES);
    return start;
}

static bool is_computed(const ProblemBuffer *buffer)
{
    return role_is_output(buffer->memory.role) && buffer->expected.kind == DATA_NONE;
}

static bool lay_out(ReferenceMaking *making)
{
    ProblemReference *reference = making->reference;
    size_t used = 0;
    vector_each (buffer, &making->size->buffers) {
        Memory memory = buffer->memory;
        if (memory.poisoned || (buffer->first.kind != DATA_NONE && !buffer->count))
            memory.first_content = take_room(&used, &memory);
        if (role_is_output(memory.role))
            memory.expected = take_room(&used, &memory);
        vector_push(&reference->memories, memory);
    }
    size_t total = making->kept_bytes = used;
    vector_each (buffer, &making->size->buffers)
        if (is_computed(buffer))
            take_room(&total, &buffer->memory);
    if (!(reference->shared =
              shared_reference_map("the problem", total, &making->block, making->error)))
        return false;
    for (size_t i = 0; i < reference->memories.count; i++) {
        const ProblemBuffer *buffer = &making->size->buffers.items[i];
        Memory *memory = &reference->memories.items[i];
        if (role_is_output(memory->role))
            vector_push(&making->outputs,
                        (ExpectedOutput){
                            buffer, memory, making->block + memory->first_content,
                            making->block + memory->expected,
                            is_computed(buffer) ? making->block + take_room(&used, memory) : NULL});
    }
    return true;
}

static bool takes_positive_range(const ProblemBuffer *buffer)
{
    return buffer->first.usual_range && scalar_is_real(buffer->memory.rule.type.scalar);
}

static bool fill(ReferenceMaking *making)
{
    for (size_t i = 0; i < making->size->buffers.count; i++) {
        const ProblemBuffer *buffer = &making->size->buffers.items[i];
        const Memory *memory = &making->reference->memories.items[i];
        BufferData first = buffer->first;
        first.low = making->positive && takes_positive_range(buffer) ? POSITIVE_LOW : first.low;
        if ((memory->first_content != NO_CONTENT &&
             !data_fill(&first, memory, making->seed, making->block + memory->first_content,
                        making->error)) ||
            (memory->expected != NO_CONTENT &&
             !data_fill(&buffer->expected, memory, 0, making->block + memory->expected,
                        making->error)))
            return error_prefix(making->error, "%s", buffer->place);
    }
    return true;
}

// Those from files first, since the runs are compared with them.
static bool examine_given(ReferenceMaking *making)
{
    vector_each (output, &making->outputs) {
        if (!output->again && !expected_output_examine(output, NULL, making->error))
            return false;
        if (!output->again)
            expected_output_set_poison(output);
    }
    return true;
}

static bool examine_computed(ReferenceMaking *making)
{
    vector_each (output, &making->outputs)
        if (output->again && !expected_output_examine(output, making->maker, making->error))
            return false;
    return true;
}

static bool finish_outputs(ReferenceMaking *making)
{
    vector_each (output, &making->outputs) {
        output->memory->recorded = NO_CONTENT;
        if (output->again)
            expected_output_set_poison(output);
    }
    return true;
}

// Work on the host would disturb a timing on a CPU device.
static bool on_host(bool (*work)(ReferenceMaking *making), ReferenceMaking *making)
{
    DeviceLock *lock =
        device_lock_enter(CPU_HARDWARE_NAME, false, &making->runner.wait, making->error);
    bool ok = lock && work(making);
    if (lock)
        device_lock_leave(lock);
    return ok;
}

// The first run's outputs go to `want`, and any other's to `again`.
static bool run(ReferenceMaking *making, const Config *config, bool first, TrialResult *result)
{
    vector_each (output, &making->outputs) {
        if (!output->again)
            continue;
        output->memory->recorded = (first ? output->want : output->again) - making->block;
        if (output->memory->poisoned)
            memset(output->first, first ? FIRST_POISON : SECOND_POISON,
                   (size_t)output->memory->bytes);
    }
    return problem_try(making->reference, making->program, config, &making->runner, (Effort){0},
                       result, making->error);
}

static bool check_stages(ReferenceMaking *making, const ProblemProgram *program,
                         const TrialResult *result)
{
    *making->is_bad_file = !problem_check_stages(program, result, making->error);
    return !*making->is_bad_file;
}

// Where the default doesn't make the outputs, it may fail like any configuration, but not so.
static bool check_default_stages(ReferenceMaking *making)
{
    const ProblemProgram *program = &making->size->problem->program;
    ProblemRunner runner = making->runner;
    runner.only_loads = true;
    SCOPED_WITH(trial_result_free) TrialResult result = {0};
    return problem_try(making->reference, program, &making->config, &runner, (Effort){0}, &result,
                       making->error) &&
           check_stages(making, program, &result);
}

static bool run_maker(ReferenceMaking *making, bool first)
{
    SCOPED_WITH(trial_result_free) TrialResult result = {0};
    return run(making, &making->config, first, &result) &&
           check_stages(making, making->program, &result) &&
           (result.status == TRIAL_OK ||
            error_set(making->error, ERROR_INPUT,
                      "%s, which outputs are compared with, fails (%s): %s", making->maker,
                      trial_status_names.names[result.status], result.reason));
}

// The valid configuration that differs in that tunable alone, and by most.
static bool find_probe(const ReferenceMaking *making, size_t tunable, Config *probe)
{
    int usual = making->config.choice[tunable], farthest = 0;
    Config config = making->config;
    for (int choice = 0; choice < (int)making->size->kernel.tunables.items[tunable].values.count;
         choice++) {
        config.choice[tunable] = (uint16_t)choice;
        if (abs(choice - usual) > farthest &&
            problem_config_fits(making->size, worker_device(making->runner.worker), &config,
                                NULL)) {
            farthest = abs(choice - usual);
            *probe = config;
        }
    }
    return farthest;
}

// A stencil leaves its border unwritten, but so does a default that misses the end of its output.
// Other configurations would then write more, and all be called wrong.
static bool check_coverage(ReferenceMaking *making)
{
    const Kernel *kernel = &making->size->kernel;
    bool has_gaps = false;
    vector_each (output, &making->outputs)
        has_gaps |= output->unwritten > 0;
    Config probe;
    for (size_t i = 0, probes = 0; has_gaps && i < kernel->tunables.count && probes < MOST_PROBES;
         i++) {
        SCOPED_WITH(trial_result_free) TrialResult result = {0};
        if (!find_probe(making, i, &probe))
            continue;
        probes++;
        if (!run(making, &probe, false, &result))
            return false;
        vector_each (output, &making->outputs) {
            if (result.status != TRIAL_OK || !expected_output_is_exceeded(output))
                continue;
            SCOPED char *other = config_format(kernel, &probe);
            return error_set(
                making->error, ERROR_INPUT,
                "%s: %s leaves %zu values unwritten, and %s writes there, so one of them is "
                "wrong. Change the default, or give an 'expect' or a 'reference'",
                output->buffer->place, making->maker, output->unwritten, other);
        }
    }
    return true;
}

static bool compute(ReferenceMaking *making)
{
    const Problem *problem = making->size->problem;
    Verification against = problem_verification(making->size);
    if (against < AGAINST_REFERENCE && problem->captured)
        return true;
    if (!problem_default_config(making->size, worker_device(making->runner.worker), &making->config,
                                making->error))
        return false;
    if (against != AGAINST_DEFAULT && !check_default_stages(making))
        return false;
    if (against < AGAINST_REFERENCE)
        return true;
    SCOPED char *config = config_format(&making->size->kernel, &making->config);
    making->program = against == AGAINST_REFERENCE ? &problem->reference : &problem->program;
    making->maker = against == AGAINST_REFERENCE
                        ? xstrdup("the reference kernel")
                        : xasprintf("the default configuration%s%s", *config ? " " : "", config);
    making->runner.timeout =
        fmax(making->runner.timeout, against == AGAINST_REFERENCE ? LEAST_REFERENCE_SECONDS : 0);
    return run_maker(making, true) && run_maker(making, false) && on_host(examine_computed, making);
}

static bool needs_positive_data(const ReferenceMaking *making)
{
    bool not_finite = false, may_change = false;
    vector_each (output, &making->outputs)
        not_finite |= output->again && output->not_finite;
    vector_each (buffer, &making->size->buffers)
        may_change |= takes_positive_range(buffer);
    return not_finite && may_change && !making->positive;
}

static bool accept_outputs(ReferenceMaking *making)
{
    Strings *remarks = &making->reference->remarks;
    if (making->positive)
        strings_printf(remarks, "data from -1 to 1 gives NaNs or infinities, so it is from %g to 1",
                       POSITIVE_LOW);
    return expected_outputs_check(&making->outputs, making->maker, remarks, making->error) &&
           (making->program != &making->size->problem->program || check_coverage(making)) &&
           on_host(finish_outputs, making);
}

static ProblemReference *make(const ProblemSize *size, uint64_t seed, bool positive,
                              const ProblemRunner *runner, bool *is_bad_file, Error *error)
{
    ProblemReference *reference = xcalloc(1, sizeof *reference);
    reference->size = size;
    ReferenceMaking making = {
        reference, size, *runner, seed, positive, .is_bad_file = is_bad_file, .error = error};
    bool ok = lay_out(&making) && on_host(fill, &making) && on_host(examine_given, &making) &&
              compute(&making);
    bool repeats = ok && needs_positive_data(&making);
    ok = ok && !repeats && accept_outputs(&making);
    if (reference->shared) {
        madvise(making.block + making.kept_bytes, reference->shared->bytes - making.kept_bytes,
                MADV_REMOVE);
        munmap(making.block, reference->shared->bytes);
    }
    vector_each (output, &making.outputs)
        free(output->is_unwritten);
    vector_free(&making.outputs);
    free(making.maker);
    if (ok)
        return reference;
    problem_reference_free(reference);
    return repeats ? make(size, seed, true, runner, is_bad_file, error) : NULL;
}

ProblemReference *problem_reference_new(const ProblemSize *size, uint64_t seed,
                                        const ProblemRunner *runner, bool *is_bad_file,
                                        Error *error)
{
    *is_bad_file = false;
    vector_each (buffer, &size->buffers)
        if (role_is_output(buffer->memory.role))
            return make(size, seed, false, runner, is_bad_file, error);
    error_set(error, ERROR_INPUT, "it has no output, so nothing could be verified");
    return NULL;
}

void problem_reference_free(ProblemReference *reference)
{
    if (!reference)
        return;
    shared_reference_free(reference->shared);
    vector_free(&reference->memories);
    strings_free(&reference->remarks);
    free(reference);
}
