// Editing a cache entry by picking from the results of `cache choices`.
#include "ui/tui/views/picks.h"

#include "ui/text/render.h"
#include "ui/tui/views/picker.h"

#include <inttypes.h>

enum { PROBLEM_PAGE = 5000 };

static const PickerType config_picker;

// "cache VERB TARGET KERNEL". The caller frees it.
static char *command_for(const char *verb, const cJSON *data, const char *kernel)
{
    SCOPED_STRINGS Strings words = {0};
    strings_add(&words, "cache");
    strings_add(&words, verb);
    json_each (word, data_get(data, "target"))
        strings_add(&words, word->valuestring);
    strings_add(&words, kernel);
    return words_join(&words);
}

static void fill_configs(Picker *picker, const cJSON *data)
{
    const char *kernel = data_string(data, "kernel");
    SCOPED char *set = command_for("set", data, kernel),
                *list = command_for("choices", data, kernel);
    picker_set_title(picker, "Configurations of %s", kernel);
    json_each (config, data_get(data, "configs")) {
        SCOPED char *index = xasprintf("%" PRId64, data_integer(config, "index"));
        SCOPED char *command = xasprintf("%s %s", set, index);
        const char *text = data_string(config, "configuration");
        bool current = choices_is_current(data, kernel, config);
        picker_add(picker, (PickItem){current ? SYMBOL_CHOSEN : NULL,
                                      {index, text},
                                      command,
                                      text,
                                      .is_current = current});
    }
    SCOPED char *more = xasprintf("%s --from %" PRId64, list, optional_integer(data, "next"));
    if (cJSON_IsNumber(data_get(data, "next")))
        picker_add(picker, (PickItem){NULL, {"more"}, more, .opens = &config_picker});
}

static void add_kernel(Picker *picker, const cJSON *data, const cJSON *candidate, bool current)
{
    const char *kernel = data_string(candidate, "kernel"), *remark = choices_remark(candidate);
    bool usable = data_bool(candidate, "usable");
    SCOPED char *command = usable ? command_for("choices", data, kernel) : NULL;
    const char *mark = !usable                            ? SYMBOL_NO
                       : current                          ? SYMBOL_CHOSEN
                       : optional_bool(data, "unchecked") ? "?"
                                                          : SYMBOL_YES;
    SCOPED char *details = xasprintf("%s%s%s", kernel, *remark ? ": " : "", remark);
    picker_add(picker, (PickItem){mark, {kernel, remark}, command, details, &config_picker});
}

// The entry's own kernel comes first, so that the others that fit are just below it.
static void fill_kernels(Picker *picker, const cJSON *data)
{
    const char *layer = optional_string(data, *optional_string(data, "layer") ? "layer" : "name");
    picker_set_title(picker, "Kernels of %s for %s", data_string(data, "catalog"),
                     *layer ? layer : data_count(data, "entries", "entry", "entries"));
    for (int current = 1; current >= 0; current--)
        json_each (candidate, data_get(data, "candidates"))
            if (choices_is_current(data, data_string(candidate, "kernel"), NULL) == current)
                add_kernel(picker, data, candidate, current);
}

static const PickerType config_picker = {{{" "}, {"index", 0, COLUMN_RIGHT}, {"configuration", 20}},
                                         "No configuration fits.",
                                         "cache choices",
                                         fill_configs};

static const PickerType kernel_picker = {{{" "}, {"kernel", 40, COLUMN_KEEPS_END}, {"", 16}},
                                         "The catalog has no kernel of this kind.",
                                         "cache choices",
                                         fill_kernels};

void pick_entry(Explorer *explorer, const char *target)
{
    SCOPED char *line = xasprintf("cache choices %s", target);
    picker_open(explorer, &kernel_picker, "Kernels", line);
}

static const PickerType problem_picker;

static void fill_problem_configs(Picker *picker, const cJSON *data)
{
    SCOPED char *row = words_quote(data_string(data, "name"));
    picker_set_title(picker, "Try a configuration on %s; it is kept if it wins",
                     data_string(data, "name"));
    json_each (config, data_get(data, "configs")) {
        SCOPED Text values = {0};
        render_config(data_get(config, "config"), &values);
        SCOPED char *index = xasprintf("%" PRId64, data_integer(config, "index"));
        SCOPED char *quoted = words_quote(text_view(&values));
        SCOPED char *command = xasprintf("tune %s --config %s", row, quoted);
        bool current =
            cJSON_Compare(data_get(config, "config"), optional_get(data, "config"), true);
        if (values.length)
            picker_add(picker, (PickItem){current ? SYMBOL_CHOSEN : NULL,
                                          {index, values.data},
                                          command,
                                          values.data,
                                          .is_current = current});
    }
    SCOPED char *more = xasprintf("kernel configs %s --valid --limit %d --from %" PRId64, row,
                                  PROBLEM_PAGE, optional_integer(data, "next"));
    if (cJSON_IsNumber(data_get(data, "next")))
        picker_add(picker, (PickItem){NULL, {"more"}, more, .opens = &problem_picker});
}

static const PickerType problem_picker = {
    {{" "}, {"index", 0, COLUMN_RIGHT}, {"configuration", 20}},
    "There is no configuration to choose.",
    "kernel configs",
    fill_problem_configs};

void pick_problem_config(Explorer *explorer, const char *row)
{
    SCOPED char *line = xasprintf("kernel configs %s --valid --limit %d", row, PROBLEM_PAGE);
    picker_open(explorer, &problem_picker, "Configurations", line);
}
