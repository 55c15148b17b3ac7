// `kernel configs`: a page of a kernel's configuration space, checked against one layer.
#include "command/run/commands.h"

#include "base/random.h"
#include "problem/rules.h"

#include <math.h>

enum { DEFAULT_LIMIT = 40, MOST_LIMIT = 100000, MOST_COUNTED = 20000, REPORT_EVERY = 4096 };

static bool fits(const ConfigPage *page, int64_t index, Reasons *reasons)
{
    Config config = config_at(page->choice.kernel, index);
    if (page->size)
        return problem_config_fits(page->size, page->device, &config, reasons);
    return verdict_config_fits(page->choice.kernel, &page->choice.layer, page->device, &config,
                               reasons);
}

static void add_config(const ConfigPage *page, int64_t index, cJSON *row)
{
    const Kernel *kernel = page->choice.kernel;
    Config config = config_at(kernel, index);
    SCOPED_WITH(reasons_free) Reasons reasons = {0};
    json_add_integer(row, "index", index);
    cJSON_AddItemToObject(row, "config", config_to_json(kernel, &config));
    if (kernel->index_meaning)
        json_add_owned(row, "meaning", config_describe(kernel, &config));
    cJSON_AddBoolToObject(row, "valid", fits(page, index, &reasons));
    cJSON_AddItemToObject(row, "reasons", reasons_to_json(&reasons));
}

// A large space is sampled.
static void count_valid(const ConfigPage *page, int64_t count, const Task *task, cJSON *data)
{
    if (page->size) {
        SCOPED_WITH(config_count_free)
        ConfigCount counted =
            problem_count_configs(page->size, page->device, NULL, CONFIG_COUNT_THOROUGH, task);
        json_add_integer(data, "valid", llround(counted.valid));
        cJSON_AddBoolToObject(data, "valid_is_exact", counted.exact);
        return;
    }
    bool exact = count <= MOST_COUNTED;
    int64_t tried = exact ? count : MOST_COUNTED, valid = 0;
    Random random = {1};
    for (int64_t i = 0; i < tried; i++)
        valid += fits(page, exact ? i : random_between(&random, 0, count - 1), NULL);
    json_add_integer(data, "valid",
                     exact ? valid : (int64_t)((double)valid / (double)tried * (double)count));
    cJSON_AddBoolToObject(data, "valid_is_exact", exact);
}

static void fill_page(Task *task, void *state, Outcome *outcome)
{
    cJSON *data = outcome->data;
    const ConfigPage *page = state;
    const Kernel *kernel = page->choice.kernel;
    int64_t count = config_count(kernel), index = page->from;
    json_add_integer(data, "count", count);
    count_valid(page, count, task, data);
    json_add_integer(data, "default_index",
                     page->has_default ? config_index(kernel, &page->default_config)
                                       : DEFAULT_INDEX);
    cJSON *rows = cJSON_AddArrayToObject(data, "configs");
    for (int64_t shown = 0; index < count && shown < page->limit && !task_cancelled(task);
         index++) {
        if (index % REPORT_EVERY == REPORT_EVERY - 1)
            task_report(task, (double)index / (double)count, -1, "checking configurations");
        if (!page->only_valid || fits(page, index, NULL)) {
            add_config(page, index, json_append_object(rows));
            shown++;
        }
    }
    cJSON_AddItemToObject(data, "next",
                          index < count ? cJSON_CreateNumber((double)index) : cJSON_CreateNull());
}

static void release(void *state)
{
    SCOPED ConfigPage *page = state;
    problem_set_release(page->set);
}

bool config_page_start(ConfigPage page, const Invocation *invocation, Outcome *outcome,
                       Error *error)
{
    page.limit = DEFAULT_LIMIT;
    page.only_valid = invocation_has(invocation, "valid");
    if (!invocation_integer(invocation, "limit", 1, MOST_LIMIT, &page.limit, error) ||
        !invocation_integer(invocation, "from", 0, config_count(page.choice.kernel) - 1, &page.from,
                            error))
        return false;
    ConfigPage *state = xmalloc(sizeof *state);
    *state = page;
    if (page.set)
        problem_set_retain(page.set);
    job_query(outcome, fill_page, state, release);
    // Scripts count it among the jobs.
    outcome->job->type.returns_number = false;
    return true;
}

bool run_configs(Workspace *workspace, const Invocation *invocation, Outcome *outcome, Error *error)
{
    ConfigPage page = {0};
    Layer layer;
    const char *name;
    PickRequest request = {invocation->arguments.count > 1 ? invocation->arguments.items[1] : NULL};
    if (!context_find_layer(workspace->context, invocation_argument(invocation, 0), &layer, &name,
                            error) ||
        !pick_for_command(workspace->context, name, &layer, &request, &page.choice, outcome, error))
        return false;
    if (!page.choice.kernel)
        return true;
    page.device = workspace->context->device;
    verdict_usable(page.choice.kernel, &page.choice.layer, page.device, &page.default_config);
    // The default of someone else's kernel is not known.
    page.has_default = page.choice.kernel->source;
    return config_page_start(page, invocation, outcome, error);
}
