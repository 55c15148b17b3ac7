// Renders `tune` on a problem's rows.
#include "ui/text/problem.h"

#include "ui/text/tune.h"

#include <string.h>

static void append_tuned_device(const cJSON *device, const cJSON *rows, Text *text)
{
    text_printf(text, "%s, into %s\n", data_string(device, "name"), data_string(device, "cache"));
    Table table = table_new("row|size|>before|>after|>speed-up|trials|winner");
    json_each (row, rows) {
        if (strcmp(data_string(row, "device"), data_string(device, "name")) != 0)
            continue;
        const char *entry = optional_string(row, "entry");
        table_cell(&table, "%s", data_string(row, "name"));
        table_cell(&table, "%s", data_string(row, "summary"));
        table_cell(&table, "%s", data_time(row, "default_time_us"));
        table_cell(&table, "%s", data_time(row, "time_us"));
        tune_cell_speed_up(&table, row);
        tune_cell_trials(&table, row);
        problem_cell_config(&table, row, render_briefly("(%s)", data_string(row, "state")),
                            strcmp(entry, "kept") == 0      ? " (kept)"
                            : strcmp(entry, "refused") == 0 ? " (not stored)"
                                                            : "");
    }
    table_finish(&table, "", text);
}

static void render_dry_run(const cJSON *rows, Text *text)
{
    Table table = table_new("row|>configurations|>valid|first");
    json_each (row, rows) {
        json_each (space, data_get(row, "spaces")) {
            SCOPED Text first = {0};
            render_config(data_get(space, "default"), &first);
            table_cell(&table, "%s", data_string(row, "name"));
            table_cell(&table, "%s", data_count(space, "points", "", ""));
            table_cell(&table, "%s%s", data_bool(space, "estimated") ? "about " : "",
                       data_count(space, "valid", "", ""));
            table_cell(&table, "%s", text_view(&first));
        }
    }
    table_finish(&table, "", text);
    json_each (row, rows)
        if (*data_string(row, "problem"))
            text_printf(text, "%s: %s\n", data_string(row, "name"), data_string(row, "problem"));
}

void problem_render_tuning(const cJSON *data, Text *text)
{
    const cJSON *rows = data_get(data, "layers");
    if (optional_bool(data, "dry_run")) {
        render_dry_run(rows, text);
        return;
    }
    json_each (device, data_get(data, "devices"))
        append_tuned_device(device, rows, text);
    text_printf(text, "%s in %s\n", data_count(data, "trials", "trial", "trials"),
                render_clock(data_number(data, "seconds")));
    problem_append_verifications(rows, "Verified against", true, text);
    tune_append_remarks(rows, text);
}
