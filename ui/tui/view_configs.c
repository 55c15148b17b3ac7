// The configurations of one kernel that fit one layer, to browse and to time.
#include "command/run/times.h"
#include "ui/text/render.h"
#include "ui/tui/candidates.h"
#include "ui/tui/explorer.h"
#include "ui/tui/kernel_actions.h"

typedef struct {
    View view;
    ListType list_type; // with a column for each tunable
    Column columns[MAX_COLUMNS];
    char *subject;
    const Device *device;
    Verdict verdict;         // without its reasons
    int64_t chosen;          // the index in use, or negative
    VECTOR(BenchTime) times; // the workspace keeps only the latest
} ConfigsView;

static bool fits(void *owner, size_t row)
{
    const ConfigsView *view = owner;
    const Verdict *verdict = &view->verdict;
    Config config = config_at(verdict->kernel, (int64_t)row);
    return verdict_config_fits(verdict->kernel, &verdict->layer, view->device, &config, NULL);
}

static void fill_config(void *owner, size_t row, Cells *cells)
{
    const ConfigsView *view = owner;
    const Verdict *verdict = &view->verdict;
    int64_t index = (int64_t)row;
    Config config = config_at(verdict->kernel, index);
    char *description = config_format(verdict->kernel, &config);
    double time_us = 0;
    vector_each (time, &view->times)
        time_us = time->index == index ? time->time_us : time_us;
    bool is_default = index == config_index(verdict->kernel, &verdict->default_config);
    cells_add(cells, STYLE_MUTED, "%zu", row);
    cells_add(cells, STYLE_GOOD, "%s",
              index == view->chosen ? "in use"
              : is_default          ? "default"
                                    : "");
    cells_add(cells, STYLE_PLAIN, "%s", render_time(time_us));
    for (size_t i = 0; i < verdict->kernel->tunables.count; i++)
        cells_add(cells, STYLE_PLAIN, "%ld", (long)config_value(verdict->kernel, &config, i));
    cells_add(cells, STYLE_PLAIN, "%s", description);
    free(description);
}

static bool update(View *base)
{
    ConfigsView *view = (ConfigsView *)base;
    const Verdict *verdict = &view->verdict;
    const BenchTime *latest =
        bench_times_find(base->workspace, view->device, &verdict->layer, verdict->kernel);
    if (!view_is_behind(base) || !latest)
        return false;
    vector_push(&view->times, *latest);
    if (latest->index == DEFAULT_INDEX)
        vector_last(&view->times)->index = config_index(verdict->kernel, &verdict->default_config);
    return false;
}

static void draw(View *base, Rect area)
{
    const ConfigsView *view = (ConfigsView *)base;
    char *title =
        xasprintf("Configurations of %s that fit %s", view->verdict.kernel->name, view->subject);
    DetailPanes panes = geometry_details(area, 2);
    view_draw_list(base, 0, panes.list, title, "None fits.");
    Rect details = draw_frame(panes.details, "Tunables", NULL, false);
    size_t row = list_selected(&base->lists[0]);
    if (row != NO_ROW) {
        Config config = config_at(view->verdict.kernel, (int64_t)row);
        char *text = config_describe(view->verdict.kernel, &config);
        draw_paragraph(&details, STYLE_PLAIN, *text ? text : "The kernel has none.");
        free(text);
    }
    free(title);
}

static void release(View *view)
{
    free(((ConfigsView *)view)->subject);
    vector_free(&((ConfigsView *)view)->times);
}

static bool append_trial(View *base, Text *text)
{
    const ConfigsView *view = (ConfigsView *)base;
    size_t row = list_selected(&base->lists[0]);
    if (row == NO_ROW)
        return false;
    append_word(text, view->subject);
    text_append(text, " --kernel ");
    append_word(text, view->verdict.kernel->name);
    text_printf(text, " --index %zu", row);
    return true;
}

static const ListType config_list = {.fill = fill_config, .keep = fits};

static void set_columns(ConfigsView *view)
{
    Column *column = view->columns;
    *column++ = (Column){"index", 0, COLUMN_RIGHT};
    *column++ = (Column){" "};
    *column++ = (Column){"time", 0, COLUMN_RIGHT};
    vector_each (tunable, &view->verdict.kernel->tunables)
        *column++ = (Column){tunable->name, 5, COLUMN_RIGHT | COLUMN_OPTIONAL};
    view->list_type = config_list;
    view->list_type.columns = view->columns;
    view->view.lists[0].type = &view->list_type;
}

static const Placeholder placeholders[] = {
    {"trial", append_trial, "no configuration is selected"},
    {0},
};

static const Action actions[] = {
    {"Enter b", "time", "Time the configuration", "bench {trial}"},
    {0},
};

static const ViewType configs_view = {
    .name = "Configurations",
    .size = sizeof(ConfigsView),
    .lists = {&config_list},
    .actions = actions,
    .placeholders = placeholders,
    .draw = draw,
    .update = update,
    .release = release,
};

void kernel_browse_configs(View *base)
{
    const CandidatesView *candidates = (CandidatesView *)base;
    const Verdict *verdict = candidates_selected(candidates);
    const Choice *choice = &candidates->selection.choice;
    bool chosen = choice->kernel == verdict->kernel;
    ConfigsView *view = (ConfigsView *)explorer_open_overlay(base->explorer, &configs_view);
    view->subject = xstrdup(candidates->subject);
    view->device = candidates->device;
    view->verdict = *verdict;
    view->verdict.reasons = (Reasons){0};
    view->chosen = chosen ? config_index(choice->kernel, &choice->config) : -1;
    if (chosen && choice->time_us > 0)
        vector_push(&view->times, (BenchTime){view->chosen, choice->time_us});
    set_columns(view);
    list_restart(&view->view.lists[0], (size_t)config_count(verdict->kernel));
    list_select(
        &view->view.lists[0],
        (size_t)(chosen ? view->chosen : config_index(verdict->kernel, &verdict->default_config)));
}
