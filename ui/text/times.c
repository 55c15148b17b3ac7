// Renders `roofline`, and `layers` with a sort, a grouping or a baseline.
#include "ui/text/times.h"

#include "ui/text/display.h"
#include "ui/text/roofline_plot.h"

#include <inttypes.h>
#include <string.h>

enum { PLOT_WIDTH = 78, PLOT_HEIGHT = 18 };

const char *render_spread(double time_us, double spread_us)
{
    // A single sample has none.
    return time_us > 0 && spread_us > 0
               ? render_briefly("%s%.1f%%", display_symbol("±", "+-"), 100 * spread_us / time_us)
               : "";
}

const char *render_factor(double factor)
{
    return render_briefly("%.*f%s", factor < 9.995 ? 2 : factor < 99.95, factor,
                          display_symbol("×", "x"));
}

const char *render_bound(const char *bound)
{
    return strcmp(bound, "arithmetic") == 0 ? "arith" : bound;
}

const char *render_rate(double gflops, double gb_per_s, const char *bound)
{
    bool computes = gflops > 0 && (!*bound || strcmp(bound, "arithmetic") == 0);
    double rate = computes ? gflops : gb_per_s;
    return rate > 0 ? render_briefly("%.*f %s", rate < 0.995 ? 2 : rate < 99.95, rate,
                                     computes ? "GFLOP/s" : "GB/s")
                    : "";
}

const char *render_change(double change, bool is_clear)
{
    return render_briefly("%s%+.1f%%", is_clear ? "" : "~", 100 * change);
}

static void add_timing_cells(const cJSON *timing, Table *table)
{
    const char *bound = optional_string(timing, "bound");
    double gain_us = optional_number(timing, "gain_us");
    table_cell(table, "%s", render_time(optional_number(timing, "time_us")));
    table_cell(table, "%s",
               cJSON_IsObject(timing) ? render_briefly("%.1f%%", 100 * data_number(timing, "share"))
                                      : "");
    table_cell(
        table, "%s",
        render_rate(optional_number(timing, "gflops"), optional_number(timing, "gb_per_s"), bound));
    table_cell(table, "%s",
               *bound ? render_briefly("%.0f%%", 100 * data_number(timing, "roofline_share")) : "");
    table_cell(table, "%s", bound);
    table_cell(table, "%s", *bound ? render_time(gain_us) : "");
}

static void add_baseline_cells(const cJSON *layer, Table *table)
{
    const cJSON *baseline = optional_get(layer, "baseline");
    const char *kernel = optional_string(baseline, "kernel");
    table_cell(table, "%s", render_time(optional_number(baseline, "time_us")));
    table_cell(table, "%s",
               optional_get(baseline, "change")
                   ? render_change(data_number(baseline, "change"), data_bool(baseline, "is_clear"))
                   : "");
    table_cell(table, "%s", strcmp(kernel, optional_string(layer, "kernel")) != 0 ? kernel : "");
}

static void render_totals(const cJSON *data, Text *text)
{
    const cJSON *total = data_get(data, "total"), *timing = data_get(total, "timing");
    const cJSON *baseline = optional_get(total, "baseline");
    if (cJSON_IsObject(timing))
        text_printf(text, "%s in all", data_time(timing, "total_us"));
    if (optional_number(timing, "gain_us") > 0)
        text_printf(text, ", of which %s lie above the roofline's least",
                    data_time(timing, "gain_us"));
    text_append(text, cJSON_IsObject(timing) ? ".\n" : "");
    if (optional_get(data, "baseline_us"))
        text_printf(text, "The baseline took %s in all", data_time(data, "baseline_us"));
    if (optional_get(baseline, "change"))
        text_printf(
            text, ". %s with both times: %s (~ is within the noise)",
            data_count(baseline, "compared", "row", "rows"),
            render_change(data_number(baseline, "change"), data_bool(baseline, "is_clear")));
    text_append(text, optional_get(data, "baseline_us") ? ".\n" : "");
}

#define TIMES_TITLES ">#|name|kernel|>time|>share|>rate|>roofline|bound|>to gain"

// The rows of a plot have its marks in place of their numbers.
static void render_rows(const cJSON *data, bool plotted, Text *text)
{
    bool has_baseline = optional_get(data, "baseline_us");
    bool by_kind = strcmp(data_string(data, "group"), "kind") == 0;
    Table table = table_new(has_baseline ? TIMES_TITLES "|>before|>change|was" : TIMES_TITLES);
    size_t position = 0;
    json_each (layer, data_get(data, "layers")) {
        int64_t others = optional_integer(layer, "count") - 1;
        const char *kind = optional_string(layer, optional_get(layer, "kind") ? "kind" : "type");
        if (plotted)
            table_cell(&table, "%c", plot_mark(position++));
        else
            table_cell(&table, "%" PRId64, optional_integer(layer, "row"));
        table_cell(&table, "%s%s", data_string(layer, "name"),
                   others > 0 ? render_briefly(" +%" PRId64, others) : "");
        table_cell(&table, "%s", by_kind ? kind : optional_string(layer, "kernel"));
        add_timing_cells(data_get(layer, "timing"), &table);
        if (has_baseline)
            add_baseline_cells(layer, &table);
    }
    if (by_kind) {
        free(table.cells.items[2]);
        table.cells.items[2] = xstrdup("kind");
    }
    table_finish(&table, "", text);
    render_totals(data, text);
}

void render_times_table(const cJSON *data, Text *text)
{
    if (data_get(data, "layers")->child)
        render_rows(data, false, text);
}

static void render_roofline(const cJSON *data, Text *text)
{
    Roofline roofline = roofline_from_json(data_get(data, "roofline"));
    SCOPED VECTOR(PlotPoint) points = {0};
    json_each (layer, data_get(data, "layers")) {
        const cJSON *timing = data_get(layer, "timing");
        PlotPoint point = {optional_number(timing, "gflops"), optional_number(timing, "gb_per_s"),
                           plot_mark(points.count)};
        vector_push(&points, point);
    }
    SCOPED PlotCell *cells =
        roofline_plot(&roofline, points.items, points.count, PLOT_WIDTH, PLOT_HEIGHT);
    for (const PlotCell *line = cells; line < cells + (size_t)PLOT_WIDTH * PLOT_HEIGHT;
         line += PLOT_WIDTH) {
        int end = PLOT_WIDTH;
        while (end > 0 && !*line[end - 1].symbol)
            end--;
        for (int x = 0; x < end; x++)
            text_append(text, *line[x].symbol ? line[x].symbol : " ");
        text_append(text, "\n");
    }
    text_printf(text, "%s; a launch takes %s.\n", data_string(data, "device"),
                render_time(roofline.launch_us));
    if (points.count) {
        text_append(text, "\n");
        render_rows(data, true, text);
    }
}

const Renderer times_renderers[] = {{"roofline", render_roofline}, {0}};
