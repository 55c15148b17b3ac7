// Renders `race`, and the measurements of `explain`.
#include "ui/text/display.h"
#include "ui/text/times.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

// A bar is at most this many times as long as the shortest.
#define LONGEST_BAR 8.0

enum { BAR_WIDTH = 24 };

double bar_scale_us(double fastest_us, double slowest_us)
{
    return fmin(slowest_us, LONGEST_BAR * fastest_us);
}

double race_scale_us(const cJSON *candidates)
{
    double slowest_us = 0;
    json_each (candidate, candidates)
        slowest_us = fmax(slowest_us, data_number(candidate, "time_us") +
                                          optional_number(candidate, "spread_us"));
    return bar_scale_us(optional_number(candidates->child, "time_us"), slowest_us);
}

char *render_time_bar(double time_us, double spread_us, double scale_us, int width)
{
    Text bar = {0};
    double column_us = scale_us / width;
    double solid = fmax(round((time_us - spread_us) / column_us), 1);
    double blurred = round((time_us + spread_us) / column_us);
    for (int column = 0; column < width; column++)
        text_append(&bar, column == width - 1 && time_us > scale_us ? display_symbol("»", ">")
                          : column < solid                          ? display_symbol("━", "#")
                          : column < blurred                        ? display_symbol("╍", "=")
                                                                    : " ");
    return text_take(&bar);
}

char *race_configuration(const cJSON *candidate)
{
    const char *variant = data_string(candidate, "variant"), *gap = *variant ? " " : "";
    if (data_bool(candidate, "default"))
        return xasprintf("default%s%s", gap, variant);
    return xasprintf("#%" PRId64 "%s%s", data_integer(candidate, "index"), gap, variant);
}

// By its kernel, unless only configurations of one kernel are in question.
static char *name_beside(const cJSON *candidate, const cJSON *other)
{
    if (strcmp(data_string(candidate, "kernel"), data_string(other, "kernel")) != 0)
        return xstrdup(data_string(candidate, "kernel"));
    return data_bool(candidate, "default")
               ? xstrdup("the default")
               : xasprintf("#%" PRId64, data_integer(candidate, "index"));
}

char *race_outcome(const cJSON *layer)
{
    const cJSON *first = data_get(layer, "candidates")->child, *other = NULL;
    if (!first || data_number(first, "time_us") <= 0)
        return xstrdup(first ? "nothing passed" : data_string(layer, "problem"));
    for (const cJSON *each = first->next; each; each = each->next)
        other = data_bool(each, "chosen") ? each : other;
    bool chosen_lost = other;
    other = other ? other : first->next;
    if (!other || (!chosen_lost && data_number(other, "time_us") <= 0))
        return xasprintf("only %s %s", data_string(first, "kernel"),
                         other ? "passed" : "is usable");
    SCOPED char *winner = name_beside(first, other), *loser = name_beside(other, first);
    if (data_number(other, "time_us") <= 0)
        return xasprintf("the choice, %s, failed; %s is the fastest", loser, winner);
    if (!data_bool(other, "clearly_slower"))
        return xasprintf("%s and %s are within the noise", winner, loser);
    return xasprintf("%s is %s faster than the %s, %s", winner,
                     render_factor(data_number(other, "factor")), chosen_lost ? "choice" : "next",
                     loser);
}

static void render_candidates(const cJSON *candidates, Text *text)
{
    double scale_us = race_scale_us(candidates);
    Table table = table_new("||>|>||>|");
    json_each (candidate, candidates) {
        double time_us = data_number(candidate, "time_us");
        double spread_us = optional_number(candidate, "spread_us");
        SCOPED char *bar =
            time_us > 0 ? render_time_bar(time_us, spread_us, scale_us, BAR_WIDTH) : NULL;
        SCOPED char *configuration = race_configuration(candidate);
        table_cell(&table, "%s", data_bool(candidate, "chosen") ? display_symbol("★", "*") : " ");
        table_cell(&table, "%s", data_string(candidate, "kernel"));
        table_cell(&table, "%s", render_time(time_us));
        table_cell(&table, "%s", render_spread(time_us, spread_us));
        table_cell(&table, "%s", bar ? bar : data_string(candidate, "status"));
        table_cell(&table, "%s", bar ? render_factor(data_number(candidate, "factor")) : "");
        table_cell(&table, "%s", configuration);
    }
    table_finish(&table, "  ", text);
    json_each (candidate, candidates)
        if (optional_get(candidate, "reason"))
            text_printf(text, "  %s: %s\n", data_string(candidate, "kernel"),
                        optional_string(candidate, "reason"));
}

static bool is_repeat(const cJSON *layer, const cJSON *earlier)
{
    return strcmp(data_string(layer, "layer"), data_string(earlier, "layer")) == 0 &&
           cJSON_Compare(data_get(layer, "candidates"), data_get(earlier, "candidates"), true);
}

static void render_race(const cJSON *data, Text *text)
{
    const cJSON *layers = data_get(data, "layers");
    json_each (layer, layers) {
        const cJSON *first = layers->child;
        while (first != layer && !is_repeat(layer, first))
            first = first->next;
        SCOPED char *outcome = race_outcome(layer);
        if (first != layer) {
            text_printf(text, "%s: as %s\n", data_string(layer, "name"),
                        data_string(first, "name"));
            continue;
        }
        text_printf(text, "%s: %s\n", data_string(layer, "name"), outcome);
        if (data_get(layer, "candidates")->child)
            render_candidates(data_get(layer, "candidates"), text);
    }
    text_printf(text, "Verified and timed on %s. %s marks the choice.\n",
                data_string(data, "device"), display_symbol("★", "*"));
}

void render_evidence(const cJSON *data, Text *text)
{
    const cJSON *evidence = optional_get(data, "evidence");
    Table table = table_new("best known|>time|>spread|>index|by|at");
    size_t titles = table.cells.count;
    json_each (candidate, optional_get(data, "candidates")) {
        const cJSON *best = optional_get(candidate, "best");
        if (!cJSON_IsObject(best))
            continue;
        double time_us = data_number(best, "time_us");
        table_cell(&table, "%s", data_string(best, "kernel"));
        table_cell(&table, "%s", time_us > 0 ? render_time(time_us) : data_string(best, "status"));
        table_cell(&table, "%s", render_spread(time_us, data_number(best, "spread_us")));
        table_cell(&table, "%" PRId64, data_integer(best, "index"));
        table_cell(&table, "%s", data_string(best, "by"));
        table_cell(&table, "%s", data_string(best, "at"));
    }
    bool any = table.cells.count > titles;
    if (any || optional_number(evidence, "time_us") > 0)
        text_printf(text, "measured: %s\n%s", optional_string(evidence, "text"), any ? "\n" : "");
    if (any)
        table_finish(&table, "", text);
    else
        strings_free(&table.cells);
}

const Renderer race_renderers[] = {{"race", render_race}, {0}};
