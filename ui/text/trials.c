#include "ui/text/tune.h"

#include <math.h>
#include <string.h>

static void cell_trial(Table *table, const cJSON *trial)
{
    SCOPED Text detail = {0};
    render_config(data_get(trial, "config"), &detail);
    if (*optional_string(trial, "reason")) {
        text_separate(&detail, ": ");
        text_append(&detail, optional_string(trial, "reason"));
    }
    table_cell(table, "%s", text_view(&detail));
}

static void append_layer_trials(const cJSON *trials, const char *layer, Text *text)
{
    text_printf(text, "%s\n", layer);
    Table table = table_new(">time|>spread|kernel|configuration");
    json_each (trial, trials) {
        if (strcmp(data_string(trial, "layer"), layer) != 0)
            continue;
        double time_us = optional_number(trial, "time_us");
        table_cell(&table, "%s", time_us > 0 ? render_time(time_us) : data_string(trial, "status"));
        table_cell(&table, "%s", render_time(optional_number(trial, "spread_us")));
        table_cell(&table, "%s %s", data_string(trial, "kernel"),
                   render_index(data_integer(trial, "index")));
        cell_trial(&table, trial);
    }
    table_finish(&table, "  ", text);
}

static void render_trials(const cJSON *data, Text *text)
{
    const cJSON *trials = data_get(data, "trials");
    SCOPED_STRINGS Strings layers = {0};
    json_each (item, trials)
        if (!strings_contain(&layers, data_string(item, "layer")))
            strings_add(&layers, data_string(item, "layer"));
    vector_each (layer, &layers)
        append_layer_trials(trials, *layer, text);

    int64_t total = data_integer(data, "total");
    SCOPED Text counts = {0};
    tune_append_counts(data_get(data, "counts"), &counts);
    text_printf(text, "%s in %s%s%s", render_count(total, "trial", "trials"),
                data_string(data, "journal"), counts.length ? ": " : "", text_view(&counts));
    text_append(text, cJSON_GetArraySize(trials) < total ? " (--limit 0 lists them all)\n" : "\n");
}

// A run that found nothing has no gap.
static void cell_gap(Table *table, const cJSON *result, const char *name)
{
    double gap = data_number(result, name);
    if (cJSON_IsNumber(data_get(result, name)) && isfinite(gap))
        table_cell(table, "+%.1f%%", 100 * gap);
    else
        table_cell(table, "-");
}

static void render_replay(const cJSON *data, Text *text)
{
    json_each (space, data_get(data, "spaces")) {
        // Other tuners' files may name neither.
        const char *device = data_string(space, "device"), *layer = data_string(space, "layer");
        text_printf(text, "%s%s%s\n%s%s  %s, %.0f near the best (%s); %s a run\n",
                    data_string(space, "kernel"), *device ? " on " : "", device, layer,
                    *layer ? "\n" : "", data_count(space, "points", "point", "points"),
                    data_number(space, "near_best"), data_time(space, "best_us"),
                    data_count(space, "trials", "trial", "trials"));
        Table table = table_new("strategy|>successes|>median|>worst");
        json_each (result, data_get(space, "strategies")) {
            table_cell(&table, "%s", data_string(result, "strategy"));
            table_cell(&table, "%.0f%%", 100 * data_number(result, "success_share"));
            cell_gap(&table, result, "median_gap");
            cell_gap(&table, result, "worst_gap");
        }
        table_finish(&table, "  ", text);
        text_append(text, "\n");
    }
    text_printf(text, "A success ends within %g%% of the best; %s each.\n",
                100 * data_number(data, "within"), data_count(data, "seeds", "run", "runs"));
}

static void append_finding(const cJSON *entry, Text *text)
{
    const char *result = data_string(entry, "result");
    bool stale = data_bool(entry, "stale"), passed = strcmp(result, "ok") == 0;
    if (strcmp(result, "unchecked") == 0 || (passed && !stale))
        return;
    text_printf(text, "%s%s: %s\n  %s %s: ", result, stale ? ", stale" : "",
                data_string(entry, "layer"), data_string(entry, "kernel"),
                render_index(data_integer(entry, "index")));
    if (optional_number(entry, "time_us") > 0)
        text_printf(text, "%s now, %s in the cache\n", data_time(entry, "time_us"),
                    data_time(entry, "recorded_us"));
    else
        text_printf(text, "%s\n", data_string(entry, "reason"));
}

static void render_verify(const cJSON *data, Text *text)
{
    const cJSON *entries = data_get(data, "entries");
    json_each (entry, entries)
        append_finding(entry, text);
    text_printf(text, "%s for %s", render_count(cJSON_GetArraySize(entries), "entry", "entries"),
                data_string(data, "device"));
    static const char *const counts[] = {"ok", "wrong", "broken", "slower", "unchecked", "stale"};
    for (size_t i = 0; i < COUNT_OF(counts); i++)
        if (data_integer(data, counts[i]) > 0)
            text_printf(text, ", %.0f %s", data_number(data, counts[i]), counts[i]);
    if (data_integer(data, "other_devices") > 0)
        text_printf(text, "; left out %s of other devices",
                    data_count(data, "other_devices", "record", "records"));
    text_append(text, "\n");
}

const Renderer trials_renderers[] = {
    {"trials", render_trials},
    {"trials replay", render_replay},
    {"cache verify", render_verify},
    {0},
};
