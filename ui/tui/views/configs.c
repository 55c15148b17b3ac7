// The configurations of one kernel that fit one layer, to browse and to time.
#include "layer/spec.h"
#include "ui/text/render.h"
#include "ui/tui/views/candidates.h"
#include "ui/tui/views/panes.h"

typedef struct {
    View view;
    ListType list_type; // with a column for each tunable
    Column columns[MAX_COLUMNS];
    char *layer_name;
    const CandidatesView *candidates; // of the view below
    const Device *device;
    CandidateRow candidate;
    Config default_config;
    bool in_use;
    bool outdated; // the device, the layer or the kernel is another now
} ConfigsView;

static bool fits(void *owner, size_t row)
{
    const ConfigsView *view = owner;
    const Choice *choice = &view->candidate.choice;
    Config config = config_at(choice->kernel, (int64_t)row);
    return verdict_config_fits(choice->kernel, &choice->layer, view->device, &config, NULL);
}

static void fill_config(void *owner, size_t row, Cells *cells)
{
    const ConfigsView *view = owner;
    Choice choice = view->candidate.choice;
    const Kernel *kernel = choice.kernel;
    int64_t index = (int64_t)row;
    bool is_own = index == config_index(kernel, &choice.config);
    choice.config = config_at(kernel, index);
    SCOPED char *description = config_format(kernel, &choice.config);
    const MeasuredTime *benched =
        view->outdated || is_own
            ? NULL
            : times_find(&view->view.context->bench_times, "", view->device, &choice);
    double time_us = is_own && !view->outdated ? view->candidate.time_us
                     : benched                 ? benched->time_us
                                               : 0;
    cells_add(cells, STYLE_MUTED, "%zu", row);
    cells_add(cells, STYLE_GOOD, "%s",
              is_own && view->in_use                                 ? "in use"
              : index == config_index(kernel, &view->default_config) ? "default"
                                                                     : "");
    cells_add(cells, STYLE_PLAIN, "%s", render_time(time_us));
    for (size_t i = 0; i < kernel->tunables.count; i++)
        cells_add(cells, STYLE_PLAIN, "%ld", (long)config_value(kernel, &choice.config, i));
    cells_add(cells, STYLE_PLAIN, "%s", description);
}

static bool update(View *base)
{
    ConfigsView *view = (ConfigsView *)base;
    const CandidatesView *candidates = view->candidates;
    const CandidateRow *now = candidates_selected_row(candidates);
    const Choice *own = &view->candidate.choice;
    view->outdated = !now || now->choice.kernel != own->kernel ||
                     candidates->device != view->device ||
                     !spec_equal(&now->choice.layer, &own->layer);
    view->in_use = !view->outdated && candidates->selection.choice.kernel == own->kernel;
    if (!view->outdated)
        view->candidate = *now;
    return false;
}

static void draw(View *base, Rect area)
{
    const ConfigsView *view = (ConfigsView *)base;
    SCOPED char *title = xasprintf("Configurations of %s that fit %s",
                                   view->candidate.choice.kernel->name, view->layer_name);
    DetailPanes panes = geometry_details(area, 2);
    view_draw_list(base, 0, panes.list, title, "None fits.");
    Rect details = draw_frame(panes.details, "Tunables", NULL, false);
    size_t row = list_selected(&base->lists[0]);
    if (row != NO_ROW) {
        Config config = config_at(view->candidate.choice.kernel, (int64_t)row);
        SCOPED char *text = config_describe(view->candidate.choice.kernel, &config);
        draw_paragraph(&details, STYLE_PLAIN, *text ? text : "The kernel has none.");
    }
}

static void release(View *view)
{
    free(((ConfigsView *)view)->layer_name);
}

static bool append_trial(View *base, Text *text)
{
    const ConfigsView *view = (ConfigsView *)base;
    size_t row = list_selected(&base->lists[0]);
    if (row == NO_ROW)
        return false;
    append_word(text, view->layer_name);
    text_append(text, " --kernel ");
    append_word(text, view->candidate.choice.kernel->name);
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
    vector_each (tunable, &view->candidate.choice.kernel->tunables)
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
    ConfigsView *view = (ConfigsView *)explorer_open_overlay(base->explorer, &configs_view);
    view->layer_name = xstrdup(candidates->layer_name);
    view->candidates = candidates;
    view->device = candidates->device;
    view->candidate = *candidates_selected_row(candidates);
    const Choice *choice = &view->candidate.choice;
    verdict_usable(choice->kernel, &choice->layer, view->device, &view->default_config);
    set_columns(view);
    list_restart(&view->view.lists[0], (size_t)config_count(choice->kernel));
    int64_t index = config_index(choice->kernel, &choice->config);
    list_select(&view->view.lists[0], (size_t)index);
}
