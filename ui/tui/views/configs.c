// The configurations of one kernel that fit one layer, to browse and to time.
#include "layer/spec.h"
#include "ui/text/times.h"
#include "ui/tui/views/candidates.h"
#include "ui/tui/views/panes.h"

typedef struct {
    View view;
    ListType list_type; // with a column for each tunable
    Column columns[MAX_COLUMNS];
    char *layer_name;
    CandidatesView *candidates; // of the view below
    const Device *device;
    Choice choice;
    RowTime own_time; // of that
    Strings keys;     // of its variant in the journal
    KnownTime best;   // without its strings; its time is 0 when there is none
    size_t timed;     // configurations
    bool by_time;     // only those are listed
    unsigned long times_changes;
    Config default_config;
    bool in_use;
    bool outdated; // the device, the layer or the kernel is another now
} ConfigsView;

static bool fits(void *owner, size_t row)
{
    const ConfigsView *view = owner;
    const Choice *choice = &view->choice;
    Config config = config_at(choice->kernel, (int64_t)row);
    return verdict_config_fits(choice->kernel, &choice->layer, view->device, &config, NULL);
}

static const KnownTimes *known_times_of(const ConfigsView *view)
{
    return view->outdated ? NULL : context_time_sources(view->view.context).known;
}

static const KnownTime *known_for(const ConfigsView *view, const Config *config)
{
    const Kernel *kernel = view->choice.kernel;
    SCOPED_JSON cJSON *values = config_to_json(kernel, config);
    SCOPED char *text = known_config_text(values);
    TimedRow row = {.kernel = kernel->name,
                    .config = text,
                    .keys = view->keys,
                    .own_keys = view->keys.count,
                    .fingerprint = (char *)kernel->fingerprint};
    return timed_row_known(&row, known_times_of(view));
}

static void take_times(ConfigsView *view)
{
    const Kernel *kernel = view->choice.kernel;
    SCOPED KnownList known =
        known_rank(known_times_of(view), &view->keys, kernel->name, kernel->fingerprint);
    SCOPED VECTOR(size_t) order = {0};
    SCOPED_WITH(map_free) Map seen = {0};
    vector_sort(&known, known_fastest_first);
    vector_each (time, &known)
        if ((*time)->index >= 0 && (*time)->index < config_count(kernel) &&
            map_add_integer(&seen, (uint64_t)(*time)->index, &(size_t){0}))
            vector_push(&order, (size_t)(*time)->index);
    view->best = known.count ? *known.items[0] : (KnownTime){0};
    view->timed = order.count;
    view->by_time &= order.count > 0;
    view->times_changes = view->view.context->times->changes;
    List *list = &view->view.lists[0];
    if (view->by_time || list->order.count)
        list_set_order(list, order.items, view->by_time ? order.count : 0);
}

static void fill_config(void *owner, size_t row, Cells *cells)
{
    const ConfigsView *view = owner;
    Choice choice = view->choice;
    const Kernel *kernel = choice.kernel;
    int64_t index = (int64_t)row;
    bool is_own = index == config_index(kernel, &choice.config);
    choice.config = config_at(kernel, index);
    SCOPED char *description = config_format(kernel, &choice.config);
    const KnownTime *known = known_for(view, &choice.config);
    RowTime time = is_own && !view->outdated ? view->own_time : row_time_of(known);
    cells_add(cells, STYLE_MUTED, "%zu", row);
    cells_add(cells, STYLE_GOOD, "%s",
              is_own && view->in_use                                 ? "in use"
              : index == config_index(kernel, &view->default_config) ? "default"
              : view->best.time_us > 0 && index == view->best.index  ? "best"
                                                                     : "");
    if (time.time_us <= 0 && known)
        cells_add(cells, STYLE_BAD, "%s", trial_status_names.names[known->status]);
    else
        cells_add(cells, STYLE_PLAIN, "%s", render_time(time.time_us));
    cells_add(cells, STYLE_MUTED, "%s", render_spread(time.time_us, time.spread_us));
    for (size_t i = 0; i < kernel->tunables.count; i++)
        cells_add(cells, STYLE_PLAIN, "%ld", (long)config_value(kernel, &choice.config, i));
    cells_add(cells, STYLE_PLAIN, "%s", description);
}

static bool update(View *base)
{
    ConfigsView *view = (ConfigsView *)base;
    CandidatesView *candidates = view->candidates;
    bool was_outdated = view->outdated;
    if (candidates->times_changes != base->context->times->changes)
        candidates_take_times(candidates);
    const CandidateRow *now = candidates_selected_row(candidates);
    const Choice *own = &view->choice;
    view->outdated = !now || now->choice.kernel != own->kernel ||
                     candidates->device != view->device ||
                     !spec_equal(&now->choice.layer, &own->layer);
    view->in_use = !view->outdated && candidates->selection.choice.kernel == own->kernel;
    if (!view->outdated) {
        view->choice = now->choice;
        view->own_time = now->timed.time;
    }
    if (view->times_changes != base->context->times->changes || view->outdated != was_outdated)
        take_times(view);
    return false;
}

static void draw(View *base, Rect area)
{
    const ConfigsView *view = (ConfigsView *)base;
    SCOPED char *title =
        xasprintf("Configurations of %s that fit %s", view->choice.kernel->name, view->layer_name);
    DetailPanes panes = geometry_details(area, view->timed ? 3 : 2);
    view_draw_list(base, 0, panes.list, title, "None fits.");
    Rect details = draw_frame(panes.details, "Tunables", NULL, false);
    if (view->best.time_us > 0) {
        RowTime best = row_time_of(&view->best);
        Pen pen = pen_next_line(&details);
        pen_printf(&pen, STYLE_GOOD, "The best of %zu tried is %s, at %s (%s).", view->timed,
                   render_index(view->best.index), render_time(best.time_us), times_origin(&best));
    }
    size_t row = list_selected(&base->lists[0]);
    if (row != NO_ROW) {
        Config config = config_at(view->choice.kernel, (int64_t)row);
        SCOPED char *text = config_describe(view->choice.kernel, &config);
        draw_paragraph(&details, STYLE_PLAIN, *text ? text : "The kernel has none.");
    }
}

static void release(View *view)
{
    free(((ConfigsView *)view)->layer_name);
    strings_free(&((ConfigsView *)view)->keys);
}

static bool append_trial(View *base, Text *text)
{
    const ConfigsView *view = (ConfigsView *)base;
    size_t row = list_selected(&base->lists[0]);
    if (row == NO_ROW)
        return false;
    append_word(text, view->layer_name);
    text_append(text, " --kernel ");
    append_word(text, view->choice.kernel->name);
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
    *column++ = (Column){"", 0, COLUMN_RIGHT};
    vector_each (tunable, &view->choice.kernel->tunables)
        *column++ = (Column){tunable->name, 5, COLUMN_RIGHT | COLUMN_OPTIONAL};
    view->list_type = config_list;
    view->list_type.columns = view->columns;
    view->view.lists[0].type = &view->list_type;
}

static bool has_times(View *view)
{
    return ((ConfigsView *)view)->timed;
}

static void toggle_order(View *base)
{
    ConfigsView *view = (ConfigsView *)base;
    view->by_time = !view->by_time;
    take_times(view);
    if (view->by_time)
        list_move(&base->lists[0], -(long)view->timed);
}

static const Placeholder placeholders[] = {
    {"times", .missing = "no configuration has a time yet", .holds = has_times},
    {"trial", append_trial, "no configuration is selected"},
    {0},
};

static const Action actions[] = {
    {"Enter b", "time", "Time the configuration", "bench {trial}"},
    {"> < . ,", "sort", "List the tried ones, fastest first; or all again", "{times}",
     .run = toggle_order},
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
    CandidatesView *candidates = (CandidatesView *)base;
    ConfigsView *view = (ConfigsView *)explorer_open_overlay(base->explorer, &configs_view);
    view->layer_name = xstrdup(candidates->layer_name);
    view->candidates = candidates;
    view->device = candidates->device;
    const CandidateRow *row = candidates_selected_row(candidates);
    view->choice = row->choice;
    view->keys = strings_copy(&row->timed.keys);
    view->outdated = true;
    const Choice *choice = &view->choice;
    verdict_usable(choice->kernel, &choice->layer, view->device, &view->default_config);
    set_columns(view);
    list_restart(&view->view.lists[0], (size_t)config_count(choice->kernel));
    int64_t index = config_index(choice->kernel, &choice->config);
    list_select(&view->view.lists[0], (size_t)index);
}
