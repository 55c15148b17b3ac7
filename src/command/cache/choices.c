#include "command/cache/choices.h"

#include "command/workspace.h"
#include "layer/spec.h"

enum { DEFAULT_LIMIT = 10000 };

typedef struct {
    EntryChoices choices;
    const Kernel *kernel; // whose configurations are wanted, or NULL
    int64_t from, limit;
} ChoicesQuery;

const char *choices_kernel_argument(const Invocation *invocation)
{
    return invocation_argument(invocation, invocation_has(invocation, "rows") ? 0 : 1);
}

bool choices_begin(Workspace *workspace, const Invocation *invocation, EntryChoices *choices,
                   Error *error)
{
    const char *rows = invocation_value(invocation, "rows");
    CacheEditor editor = {workspace->context, false, invocation_value(invocation, "units"),
                          invocation_value(invocation, "kind")};
    *choices = (EntryChoices){0};
    if (rows ? invocation->arguments.count > 1 : !invocation->arguments.count)
        return error_set(error, ERROR_USAGE,
                         "cache choices takes KEY or --rows, then maybe KERNEL");
    return cache_editor_open(&editor, NULL, error) &&
           entry_choices_begin(choices, &editor, rows, invocation_argument(invocation, 0), error);
}

static void describe_kernel(const KernelChoice *choice, cJSON *row)
{
    json_add_string(row, "kernel", choice->kernel->name);
    cJSON_AddBoolToObject(row, "usable", !choice->why_not);
    json_add_string(row, "reason", choice->why_not);
    json_add_string(row, "summary", choice->kernel->summary);
    cJSON_AddBoolToObject(row, "key_only", choice->kernel->key_only);
}

static void add_config(int64_t index, const char *text, cJSON *configs)
{
    cJSON *row = json_append_object(configs);
    json_add_integer(row, "index", index);
    json_add_string(row, "configuration", text);
}

static void list_configs(Task *task, const ChoicesQuery *query, Outcome *outcome)
{
    const Kernel *kernel = query->kernel;
    SCOPED char *why_not = entry_choices_refusal(&query->choices, kernel, NULL);
    describe_kernel(&(KernelChoice){kernel, why_not}, outcome->data);
    cJSON *configs = cJSON_AddArrayToObject(outcome->data, "configs");
    outcome->status = why_not ? STATUS_NO : STATUS_OK;
    if (!why_not && !query->from)
        add_config(DEFAULT_INDEX, "the kernel's default", configs);
    int64_t end = !why_not && kernel->tunables.count ? config_count(kernel) : 0;
    int64_t index = query->from;
    for (int64_t listed = 0; index < end && listed < query->limit && !task_cancelled(task);
         index++) {
        Config config = config_at(kernel, index);
        SCOPED char *refusal = entry_choices_refusal(&query->choices, kernel, &config);
        SCOPED char *text = refusal ? NULL : config_describe(kernel, &config);
        if (text)
            add_config(index, text, configs);
        listed += text != NULL;
    }
    cJSON_AddItemToObject(outcome->data, "next",
                          index < end ? cJSON_CreateNumber((double)index) : cJSON_CreateNull());
}

static void list(Task *task, void *state, Outcome *outcome)
{
    const ChoicesQuery *query = state;
    if (query->kernel) {
        list_configs(task, query, outcome);
        return;
    }
    SCOPED_WITH(kernel_choices_free) KernelChoices kernels = entry_choices_kernels(&query->choices);
    cJSON *candidates = cJSON_AddArrayToObject(outcome->data, "candidates");
    vector_each (choice, &kernels)
        describe_kernel(choice, json_append_object(candidates));
    outcome->status = kernels.count && !kernels.items[0].why_not ? STATUS_OK : STATUS_NO;
}

static void release(void *state)
{
    SCOPED ChoicesQuery *query = state;
    entry_choices_free(&query->choices);
}

// The words that name the same entries to `cache set`.
static void add_target(const Invocation *invocation, cJSON *data)
{
    static const char *const options[] = {"rows", "units", "kind"};
    SCOPED_STRINGS Strings words = {0};
    for (size_t i = 0; i < COUNT_OF(options); i++) {
        if (invocation_has(invocation, options[i])) {
            strings_printf(&words, "--%s", options[i]);
            strings_add(&words, invocation_value(invocation, options[i]));
        }
    }
    if (!invocation_has(invocation, "rows"))
        strings_add(&words, invocation_argument(invocation, 0));
    json_add_strings(data, "target", &words);
}

static void describe_entries(EntryChoices *choices, Outcome *outcome)
{
    cJSON *data = outcome->data;
    bool is_one = choices->entries == 1 && choices->layers.count;
    json_add_integer(data, "entries", (int64_t)choices->entries);
    json_add_owned(data, "layer", is_one ? spec_format(&choices->layers.items[0]) : NULL);
    json_add_string(data, "catalog", choices->catalog->release);
    json_add_string(data, "device", choices->device ? choices->device->name : NULL);
    cJSON_AddBoolToObject(data, "unchecked", choices->layers.count < choices->entries);
    cJSON *chosen = cJSON_AddObjectToObject(data, "chosen");
    json_add_string(chosen, "kernel", choices->kernel);
    json_add_integer(chosen, "index", choices->index);
    outcome_take_notes(outcome, &choices->notes);
}

static bool run_choices(Workspace *workspace, const Invocation *invocation, Outcome *outcome,
                        Error *error)
{
    const char *kernel = choices_kernel_argument(invocation);
    ChoicesQuery *query = xmalloc(sizeof *query);
    *query = (ChoicesQuery){.limit = DEFAULT_LIMIT};
    if (!invocation_integer(invocation, "from", 0, INT64_MAX, &query->from, error) ||
        !invocation_integer(invocation, "limit", 1, INT32_MAX, &query->limit, error) ||
        !choices_begin(workspace, invocation, &query->choices, error) ||
        (kernel && !(query->kernel = catalog_require(query->choices.catalog, kernel, error)))) {
        release(query);
        return false;
    }
    add_target(invocation, outcome->data);
    describe_entries(&query->choices, outcome);
    job_query(outcome, list, query, release);
    return true;
}

static const Option options[] = {
    {"rows", "LIST", "The entries at these places in the file, as in 3,7-9"},
    {"units", "N", "The section, for devices with N compute units; default: the device's"},
    {"kind", "SECTION", "The section of a version_2 key that tunescope can't read: CONVOLUTION"},
    {"from", "INDEX", "List the configurations from this one on"},
    {"limit", "N", "At most this many (default 10000, or 40 from OpenVINO's plugin)"},
    {0},
};

const Command cache_choices_commands[] = {
    {"cache choices", "KEY [KERNEL]", 0, 2, COMPLETE_LAYER, options,
     "List the kernels that fit an entry's layer, or one kernel's configurations that do",
     "KEY is as for `cache set`. The catalog is that of the entry's kernel: "
     "tunescope's, " CLDNN_RELEASE
     "'s in a flat section, or today's OpenVINO's in a versioned one. Under the "
     "openvino catalog, the plugin itself answers for a row of the open model, and for that row's "
     "entry. The status is 1 when nothing fits.",
     run_choices},
    {0},
};
