#include "ui/text/timeline.h"

#include "base/number.h"
#include "ui/text/display.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

enum { BAR_COLUMNS = 30 };

void timeline_span(const cJSON *data, const cJSON *step, size_t position, size_t count, int width,
                   int *first, int *end)
{
    double total_us = data_number(data, "time_us");
    double start =
        total_us > 0 ? data_number(step, "start_us") / total_us : (double)position / (double)count;
    double share = total_us > 0 ? data_number(step, "share") : 1 / (double)count;
    *first = (int)clamp_i64(lround(start * width), 0, width - 1);
    *end = (int)clamp_i64(lround((start + share) * width), *first, width);
}

char *timeline_bar(const cJSON *data, const cJSON *step, size_t position, size_t count, int width)
{
    int first, end;
    timeline_span(data, step, position, count, width, &first, &end);
    const char *basis = data_string(step, "basis");
    const char *block = !*basis                          ? display_symbol("·", ".")
                        : strcmp(basis, "estimate") == 0 ? display_symbol("▒", "=")
                                                         : display_symbol("█", "#");
    Text bar = {0};
    text_printf(&bar, "%*s%s", first, "",
                end > first ? ""
                : *basis    ? display_symbol("▏", "|")
                            : block);
    for (int column = first; column < end; column++)
        text_append(&bar, block);
    return text_take(&bar);
}

const char *timeline_mark(const cJSON *step)
{
    return *data_string(step, "reorder")      ? "R"
           : data_get(step, "unfused")->child ? "!"
           : *data_string(step, "fusion")     ? "F"
                                              : "";
}

char *timeline_time(const cJSON *step)
{
    return xasprintf("%s%s", strcmp(data_string(step, "basis"), "estimate") == 0 ? "~" : "",
                     data_time(step, "time_us"));
}

char *timeline_summary(const cJSON *data)
{
    Text text = {0};
    const char *order = data_string(data, "order");
    text_printf(&text, "%s %s",
                render_count(cJSON_GetArraySize(data_get(data, "steps")), "step", "steps"),
                strcmp(order, "list") == 0           ? "as listed"
                : strcmp(order, "first launch") == 0 ? "by first launch"
                                                     : "as they run");
    if (data_number(data, "time_us") <= 0) {
        text_append(&text, "; none is timed, so all are equally wide");
        return text_take(&text);
    }
    text_printf(&text, ", %s in all", data_time(data, "time_us"));
    if (data_integer(data, "estimated"))
        text_printf(&text, "; %" PRId64 " estimated (~)", data_integer(data, "estimated"));
    if (data_integer(data, "untimed"))
        text_printf(&text, "; %" PRId64 " untimed", data_integer(data, "untimed"));
    return text_take(&text);
}

static void render_reasons(const cJSON *steps, Text *text)
{
    json_each (step, steps) {
        const char *name = data_string(step, "name");
        if (*data_string(step, "reorder"))
            text_printf(text, "R %s: %s\n", name, data_string(step, "reorder"));
        if (*data_string(step, "fusion"))
            text_printf(text, "F %s: %s\n", name, data_string(step, "fusion"));
        json_each (reason, data_get(step, "unfused"))
            text_printf(text, "! %s: %s\n", name, reason->valuestring);
    }
}

static void render_timeline(const cJSON *data, Text *text)
{
    const cJSON *steps = data_get(data, "steps");
    size_t position = 0, count = (size_t)cJSON_GetArraySize(steps);
    Table table = table_new("|name|kernel|>time|>share|");
    json_each (step, steps) {
        SCOPED char *time = timeline_time(step),
                    *bar = timeline_bar(data, step, position++, count, BAR_COLUMNS);
        SCOPED char *share = xasprintf("%.1f%%", 100 * data_number(step, "share"));
        table_cell(&table, "%s", timeline_mark(step));
        table_cell(&table, "%s", data_string(step, "name"));
        table_cell(&table, "%s", data_string(step, "kernel"));
        table_cell(&table, "%s", time);
        table_cell(&table, "%s", *data_string(step, "basis") ? share : "");
        table_cell(&table, "%s", bar);
    }
    table_finish(&table, "", text);
    SCOPED char *summary = timeline_summary(data);
    text_printf(text, "%s.\n", summary);
    render_reasons(steps, text);
}

const Renderer timeline_renderers[] = {{"timeline", render_timeline}, {0}};
