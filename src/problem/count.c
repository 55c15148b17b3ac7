// Counts a space one tunable at a time. The partial configurations that are left after a step stand
// for equally many each, so a sample of them gives estimates and an even draw.
#include "problem/rules.h"

#include "base/random.h"
#include "catalog/binding.h"
#include "select/verdict.h"

#include <string.h>

// A step checks at most this many configurations for each that it may keep.
enum { CHECKS_PER_KEPT = 100 };

typedef struct {
    const ProblemSize *size;
    const Device *device;
    TunableChoices choices[MAX_TUNABLES];
    uint32_t *needs;    // the tunables of each constraint
    uint32_t all_needs; // of them and of the launches
    size_t *rows;       // each constraint's position in `ruled_out`, plus 1
    VECTOR(size_t) due; // the constraints that this step decides
    bool limits_due;
    Random random;
    ConfigCount *count;
} ConfigCounter;

static double combinations(const ConfigCounter *counter, uint32_t tunables)
{
    double product = 1;
    for (size_t i = 0; i < counter->size->kernel.tunables.count; i++)
        product *= tunables & BIT(i) ? (double)counter->choices[i].count : 1;
    return product;
}

// One that brings the cheapest open rule closer to being decided.
static size_t next_tunable(const ConfigCounter *counter, uint32_t assigned)
{
    uint32_t best = counter->all_needs & ~assigned ? counter->all_needs & ~assigned : ~assigned;
    for (size_t i = 0; i < counter->size->kernel.constraints.count; i++) {
        uint32_t open = counter->needs[i] & ~assigned;
        if (open && combinations(counter, open) < combinations(counter, best))
            best = open;
    }
    return (size_t)__builtin_ctz(best);
}

// Takes the first of the reasons, and frees them.
static size_t add_row(ConfigCount *count, Reasons *reasons)
{
    vector_push(&count->ruled_out, (RuledOut){reasons->items[0]});
    reasons->items[0] = (Reason){0};
    reasons_free(reasons);
    return count->ruled_out.count - 1;
}

static void blame_constraint(ConfigCounter *counter, size_t constraint, const Config *config,
                             double weight)
{
    if (!counter->rows[constraint]) {
        Kernel alone = counter->size->kernel;
        Reasons reasons = {0};
        alone.constraints.items += constraint;
        alone.constraints.count = 1;
        verdict_config_fits(&alone, NULL, counter->device, config, &reasons);
        counter->rows[constraint] = add_row(counter->count, &reasons) + 1;
    }
    counter->count->ruled_out.items[counter->rows[constraint] - 1].count += weight;
}

// A limit is known by what the device has, and all faults of expressions count as one.
static void blame_limit(ConfigCounter *counter, const Config *config, double weight)
{
    ConfigCount *count = counter->count;
    SCOPED_WITH(reasons_free) Reasons reasons = {0};
    problem_config_fits(counter->size, counter->device, config, &reasons);
    size_t row = 0;
    while (row < count->ruled_out.count &&
           strcmp(count->ruled_out.items[row].example.layer_has, reasons.items->layer_has) != 0)
        row++;
    if (row == count->ruled_out.count)
        add_row(count, &reasons);
    count->ruled_out.items[row].count += weight;
}

static bool passes(ConfigCounter *counter, const Config *config, double weight)
{
    const Kernel *kernel = &counter->size->kernel;
    Binding binding;
    Error error;
    binding_init(&binding, kernel, NULL, counter->device, config);
    vector_each (constraint, &counter->due) {
        int64_t holds;
        if (!binding_evaluate(&binding, kernel->constraints.items[*constraint].requirement, &holds,
                              &error) ||
            !holds) {
            blame_constraint(counter, *constraint, config, weight);
            return false;
        }
    }
    if (!counter->limits_due || problem_config_fits(counter->size, counter->device, config, NULL))
        return true;
    blame_limit(counter, config, weight);
    return false;
}

// Sets what is decided now that `added`, which is 0 at the start, has joined the assigned tunables.
static void find_due(ConfigCounter *counter, uint32_t assigned, uint32_t added)
{
    counter->due.count = 0;
    for (size_t i = 0; i < counter->size->kernel.constraints.count; i++)
        if (!(counter->needs[i] & ~assigned) && (!added || counter->needs[i] & added))
            vector_push(&counter->due, i);
    counter->limits_due =
        !(counter->all_needs & ~assigned) && (!added || counter->all_needs & added);
}

// Gives the kept configurations each value of the tunable.
static void take_step(ConfigCounter *counter, size_t tunable, size_t most, const Task *task)
{
    ConfigCount *count = counter->count;
    const TunableChoices *choices = &counter->choices[tunable];
    SCOPED Config *parents = count->configs.items;
    size_t parent_count = count->configs.count, passed = 0;
    size_t taken = most * CHECKS_PER_KEPT / choices->count + 1;
    taken = taken < parent_count ? taken : parent_count;
    count->complete &= taken == parent_count;
    count->exact &= count->complete || !(counter->all_needs & BIT(tunable));
    double weight = count->valid / (double)taken / (double)choices->count;
    memset(&count->configs, 0, sizeof count->configs);
    for (size_t i = 0; i < taken && (i % 1024 || !task_cancelled(task)); i++) {
        size_t drawn =
            taken < parent_count ? i + random_next(&counter->random) % (parent_count - i) : i;
        Config config = parents[drawn];
        parents[drawn] = parents[i];
        vector_each (choice, choices) {
            config.choice[tunable] = *choice;
            if (!passes(counter, &config, weight))
                continue;
            size_t slot = passed++ < most ? passed - 1 : random_next(&counter->random) % passed;
            if (slot == count->configs.count && slot < most)
                vector_push(&count->configs, config);
            else if (slot < most)
                count->configs.items[slot] = config;
        }
    }
    count->valid = counter->all_needs & BIT(tunable) ? weight * (double)passed : count->valid;
    count->complete &= passed <= most;
}

static int largest_first(const void *a, const void *b)
{
    const RuledOut *left = a, *right = b;
    return left->count != right->count ? (left->count < right->count ? 1 : -1)
                                       : strcmp(left->example.message, right->example.message);
}

ConfigCount problem_count_configs(const ProblemSize *size, const Device *device,
                                  const TunableChoices *allowed, size_t most, const Task *task)
{
    const Kernel *kernel = &size->kernel;
    ConfigCount count = {.exact = true, .complete = true};
    SCOPED uint32_t *needs = xcalloc(kernel->constraints.count + 1, sizeof *needs);
    SCOPED size_t *rows = xcalloc(kernel->constraints.count + 1, sizeof *rows);
    ConfigCounter counter = {
        size,         device,        .needs = needs, .all_needs = problem_launch_tunables(size),
        .rows = rows, .random = {1}, .count = &count};
    for (size_t i = 0; i < kernel->constraints.count; i++)
        counter.all_needs |= needs[i] =
            kernel_tunables_in(kernel, kernel->constraints.items[i].requirement);
    for (size_t i = 0; i < kernel->tunables.count; i++)
        for (size_t j = 0;
             j < (allowed ? allowed[i].count : kernel->tunables.items[i].values.count); j++)
            vector_push(&counter.choices[i], allowed ? allowed[i].items[j] : (uint16_t)j);

    count.total = combinations(&counter, UINT32_MAX);
    find_due(&counter, 0, 0);
    if (passes(&counter, &(Config){0}, count.total)) {
        vector_push(&count.configs, (Config){0});
        count.valid = count.total;
    }
    uint32_t assigned = 0;
    for (size_t step = 0; step < kernel->tunables.count && count.configs.count; step++) {
        size_t tunable = next_tunable(&counter, assigned);
        find_due(&counter, assigned |= BIT(tunable), BIT(tunable));
        take_step(&counter, tunable, most, task);
    }
    vector_sort(&count.ruled_out, largest_first);
    for (size_t i = 0; i < kernel->tunables.count; i++)
        vector_free(&counter.choices[i]);
    vector_free(&counter.due);
    return count;
}

void config_count_free(ConfigCount *count)
{
    SCOPED_WITH(reasons_free) Reasons examples = {0};
    vector_each (rule, &count->ruled_out)
        vector_push(&examples, rule->example);
    vector_free(&count->ruled_out);
    vector_free(&count->configs);
}
