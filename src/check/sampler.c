#include "check/sampler.h"

#include "base/hash.h"
#include "base/number.h"
#include "catalog/binding.h"
#include "layer/kind.h"
#include "select/verdict.h"

#include <limits.h>
#include <math.h>
#include <string.h>

enum { ATTEMPTS = 12, LEAST_STEPS = 1000, MOST_STEPS = 2000, DEFAULT_CONFIG_EVERY = 4 };
enum { LARGEST_NUMBER = 1 << 14 };

// The tolerance follows the output's RMS, which means little for fewer sums than this.
enum { FEWEST_SUMS = 3 };

// A case is improved by changes that don't raise its cost. Each new covered takes one off.
enum { COST_TOO_LARGE = 100, COST_CONFIG = 2000, COST_LAYER = 50000, COST_IMPOSSIBLE = INT_MAX };

Sampler sampler_new(const Kernel *kernel, const Device *device, uint64_t seed, int64_t most_work)
{
    uint64_t mixed = hash_string(hash_bytes(HASH_START, &seed, sizeof seed), kernel->name);
    Sampler sampler = {kernel, device, most_work, {mixed}};
    SCOPED Numbers mentioned = kernel_constraint_numbers(kernel);
    vector_each (number, &mentioned)
        if (*number > 1 && *number <= LARGEST_NUMBER)
            vector_push(&sampler.numbers, *number);
    return sampler;
}

void sampler_free(Sampler *sampler)
{
    vector_free(&sampler->numbers);
    vector_free(&sampler->refused_options);
}

static bool make_layer(TestCase *test)
{
    if (!case_params_make_layer(&test->case_params, &test->layer))
        return false;
    bool sums = layer_has_weights(&test->layer) || kind_of(&test->layer)->multiplies_matrices;
    return !sums || tensor_count(&test->layer.output) >= FEWEST_SUMS;
}

bool test_case_complete(TestCase *test, const Kernel *kernel, const Device *device)
{
    return make_layer(test) && verdict_usable(kernel, &test->layer, device, NULL) &&
           verdict_config_fits(kernel, &test->layer, device, &test->config, NULL);
}

static bool uses_refused_option(const Sampler *sampler, const Config *config)
{
    for (size_t i = 0; i < sampler->kernel->tunables.count; i++) {
        const Strings *options = &sampler->kernel->tunables.items[i].options;
        vector_each (refused, &sampler->refused_options)
            if (options->count && strcmp(options->items[config->choice[i]], *refused) == 0)
                return true;
    }
    return false;
}

static int cost_of_rejections(const Sampler *sampler, const TestCase *test)
{
    const Kernel *kernel = sampler->kernel;
    ParamsKey required = params_key_of_layer(&test->layer, sampler->device);
    int cost = COST_LAYER * (__builtin_popcount(params_key_failures(&kernel->key, &required)) +
                             __builtin_popcountll(required.sets[KEY_FEATURES] &
                                                  ~kernel->key.sets[KEY_FEATURES]));
    Binding binding;
    binding_init(&binding, kernel, &test->layer, sampler->device, &test->config);
    vector_each (constraint, &kernel->constraints) {
        int64_t holds;
        if (!binding_evaluate(&binding, constraint->requirement, &holds, IGNORE_ERROR) || !holds)
            cost += constraint->tuned ? COST_CONFIG : COST_LAYER;
    }
    bool fits = !cost && !uses_refused_option(sampler, &test->config) &&
                verdict_config_fits(kernel, &test->layer, sampler->device, &test->config, NULL);
    return fits ? 0 : cost + COST_CONFIG;
}

// A simulator also pays for the work-items of a tile that the layer leaves mostly empty.
static double simulated_work(const Sampler *sampler, const TestCase *test)
{
    Binding binding;
    binding_init(&binding, sampler->kernel, &test->layer, sampler->device, &test->config);
    double work_items = 0;
    vector_each (stage, &sampler->kernel->stages) {
        StageSizes sizes;
        if (!binding_stage_sizes(&binding, stage, &sizes, IGNORE_ERROR) || sizes.skipped)
            continue;
        double items = 1;
        for (int i = 0; i < stage->dimensions; i++)
            items *= (double)sizes.global[i];
        work_items += items;
    }
    int64_t terms = layer_weights_count(&test->layer) / layer_output_features(&test->layer);
    if (kind_of(&test->layer)->multiplies_matrices)
        terms = (int64_t)layer_flops(&test->layer) / 2 / tensor_count(&test->layer.output);
    return work_items * (double)max_i64(terms / 4, 8);
}

static double work_of(const Sampler *sampler, const TestCase *test)
{
    const Layer *layer = &test->layer;
    int64_t elements = tensor_count(&layer->inputs[0]) + tensor_count(&layer->output);
    double work = fmax(layer_flops(layer) / 2, 4 * (double)elements);
    return device_is_simulated(sampler->device) ? fmax(work, simulated_work(sampler, test)) : work;
}

static int cost_of(const Sampler *sampler, TestCase *test)
{
    if (!make_layer(test))
        return COST_IMPOSSIBLE;
    double doublings = ceil(log2(work_of(sampler, test) / (double)sampler->most_work));
    int cost = cost_of_rejections(sampler, test) + COST_TOO_LARGE * (int)fmax(doublings, 0);
    if (cost)
        return cost;
    KernelCoverage coverage =
        coverage_of(sampler->kernel, &test->layer, sampler->device, &test->config);
    return -coverage_gain(&sampler->covered, &coverage);
}

static void redraw_tunable(Sampler *sampler, size_t tunable, Config *config)
{
    size_t values = sampler->kernel->tunables.items[tunable].values.count;
    config->choice[tunable] = (uint16_t)(random_next(&sampler->random) % values);
}

// Sets a size or an amount to a number from the constraints, a multiple, or a neighbour of one.
static void try_number(Sampler *sampler, CaseParams *case_params)
{
    Random *random = &sampler->random;
    int64_t number = sampler->numbers.items[random_next(random) % sampler->numbers.count];
    if (random_next(random) % 4 == 0)
        number = number * random_between(random, 1, 3) + random_between(random, -1, 1);
    // Constraints are mostly about sizes.
    int64_t last = random_next(random) % 4 ? CASE_PARAM_PAD - 1 : CASE_PARAM_COUNT - 1;
    int64_t case_param = random_between(random, CASE_PARAM_FIRST_SIZE, last);
    case_params->params[case_param] = number - (case_param < CASE_PARAM_PAD);
    if (case_param >= CASE_PARAM_STRIDE && case_param < CASE_PARAM_COUNTED &&
        random_next(random) % 2)
        case_params->params[CASE_PARAM_STRIDE + ((case_param - CASE_PARAM_STRIDE) ^ 1)] =
            case_params->params[case_param];
}

static void mutate(Sampler *sampler, bool rejected, TestCase *test)
{
    size_t tunables = sampler->kernel->tunables.count;
    do {
        uint64_t way = random_next(&sampler->random) % 4;
        if (way == 0 && tunables)
            redraw_tunable(sampler, random_next(&sampler->random) % tunables, &test->config);
        else if (way == 1 && rejected && sampler->numbers.count)
            try_number(sampler, &test->case_params);
        else
            case_params_redraw_some(&test->case_params, sampler->kernel, &sampler->random);
    } while (random_next(&sampler->random) % 3 == 0);
}

// Returns the cost that is left.
static int climb(Sampler *sampler, TestCase *test)
{
    *test = (TestCase){.case_params = case_params_draw(sampler->kernel, &sampler->random)};
    for (size_t i = 0; i < sampler->kernel->tunables.count; i++)
        redraw_tunable(sampler, i, &test->config);
    int cost = cost_of(sampler, test);
    for (int step = 0; step < MOST_STEPS && (cost > 0 || step < LEAST_STEPS); step++) {
        TestCase changed = *test;
        // The usual draws come first, since numbers from constraints make stranger layers.
        mutate(sampler, cost >= COST_CONFIG && step > MOST_STEPS / 8, &changed);
        int changed_cost = cost_of(sampler, &changed);
        if (changed_cost <= cost) {
            *test = changed;
            cost = changed_cost;
        }
    }
    return cost;
}

// Most layers run in their default configuration, so it gets a share of its own.
static void accept(Sampler *sampler, TestCase *test)
{
    Config usual;
    if (sampler->drawn++ % DEFAULT_CONFIG_EVERY == 0 &&
        verdict_usable(sampler->kernel, &test->layer, sampler->device, &usual) &&
        !uses_refused_option(sampler, &usual))
        test->config = usual;
    KernelCoverage coverage =
        coverage_of(sampler->kernel, &test->layer, sampler->device, &test->config);
    coverage_add(&sampler->covered, &coverage);
}

bool sampler_next(Sampler *sampler, TestCase *test)
{
    int least = COST_IMPOSSIBLE;
    *test = (TestCase){0};
    for (int attempt = 0; attempt < ATTEMPTS && least > 0; attempt++) {
        TestCase candidate;
        int cost = climb(sampler, &candidate);
        if (cost < COST_CONFIG && !test_case_complete(&candidate, sampler->kernel, sampler->device))
            cost = COST_CONFIG;
        if (cost < least) {
            *test = candidate;
            least = cost;
        }
    }
    if (least < COST_CONFIG)
        accept(sampler, test);
    return least < COST_CONFIG;
}
