// The result of `roofline`: the plot, and the layers on it by their time to gain.
#include "base/number.h"
#include "ui/text/roofline_plot.h"
#include "ui/text/times.h"
#include "ui/tui/views/panes.h"

#include <math.h>

enum { SIDE_BY_SIDE_WIDTH = 150, LIST_WIDTH = 92 };

typedef struct {
    View view;
    cJSON *data;
    Roofline roofline;
    VECTOR(const cJSON *) layers; // those with a time
    double most_gain_us;
} RooflineView;

static const cJSON *selected_layer(const View *view)
{
    size_t row = list_selected(&view->lists[0]);
    return row == NO_ROW ? NULL : ((const RooflineView *)view)->layers.items[row];
}

static void fill_layer(void *owner, size_t row, Cells *cells)
{
    const RooflineView *view = owner;
    const cJSON *layer = view->layers.items[row], *timing = data_get(layer, "timing");
    const char *bound = optional_string(timing, "bound");
    double gain_us = optional_number(timing, "gain_us");
    int64_t count = data_integer(layer, "count");
    cells_add(cells, STYLE_ACCENT, "%c", data_number(timing, "gflops") > 0 ? plot_mark(row) : ' ');
    cells_add(cells, STYLE_PLAIN, "%s%s", data_string(layer, "name"),
              count > 1 ? render_briefly(" %s%d", display_symbol("×", "x"), (int)count) : "");
    cells_add(cells, STYLE_PLAIN, "%s", data_time(timing, "time_us"));
    cells_add(cells, STYLE_STRONG, "%s", render_time(gain_us));
    cells_add(cells, STYLE_PLAIN, "%s",
              *bound ? render_briefly("%3.0f%% %s", 100 * data_number(timing, "roofline_share"),
                                      render_bound(bound))
                     : "");
    cells_add(cells, STYLE_MUTED, "%s",
              render_rate(data_number(timing, "gflops"), data_number(timing, "gb_per_s"), bound));
    cells_add_bar(cells, STYLE_ACCENT, gain_us > 0 ? gain_us / view->most_gain_us : 0);
    cells_add(cells, STYLE_MUTED, "%s", data_string(layer, "kernel"));
}

static PlotPoint point_of(const RooflineView *view, size_t row)
{
    const cJSON *timing = data_get(view->layers.items[row], "timing");
    return (PlotPoint){data_number(timing, "gflops"), data_number(timing, "gb_per_s"),
                       plot_mark(row)};
}

// The selected layer goes first, so that no other hides it.
static void draw_plot(const RooflineView *view, Rect area)
{
    size_t selected = list_selected(&view->view.lists[0]);
    SCOPED VECTOR(PlotPoint) points = {0};
    vector_push(&points, selected == NO_ROW ? (PlotPoint){0} : point_of(view, selected));
    for (size_t row = 0; row < view->layers.count; row++)
        vector_push(&points, point_of(view, row));
    SCOPED PlotCell *cells =
        roofline_plot(&view->roofline, points.items, points.count, area.width, area.height);
    for (const PlotCell *cell = cells; area.height > 0;) {
        Pen pen = pen_next_line(&area);
        for (int x = 0; x < area.width; x++, cell++)
            pen_write(&pen,
                      cell->part == PLOT_AXIS   ? STYLE_MUTED
                      : cell->part == PLOT_ROOF ? STYLE_GOOD
                      : cell->point == 0        ? STYLE_SELECTED
                                                : STYLE_ACCENT,
                      *cell->symbol ? cell->symbol : " ");
    }
}

static void draw(View *base, Rect area)
{
    const RooflineView *view = (RooflineView *)base;
    Rect list = area.width >= SIDE_BY_SIDE_WIDTH
                    ? rect_cut_left(&area, (int)min_i64(LIST_WIDTH, area.width / 2))
                    : rect_cut_bottom(&area, (int)max_i64(area.height / 3, 6));
    const cJSON *total = data_get(data_get(view->data, "total"), "timing");
    SCOPED char *title = xasprintf("Headroom%s%s of %s to gain", SYMBOL_DOT,
                                   render_time(optional_number(total, "gain_us")),
                                   render_time(optional_number(total, "total_us")));
    view_draw_list(base, 0, list, view->layers.count ? title : "Headroom",
                   "No layer has a time yet. B times them all.");
    SCOPED char *launch = xasprintf("a launch takes %s", render_time(view->roofline.launch_us));
    draw_plot(view, draw_frame(area, "Roofline", launch, false));
}

static void release(View *view)
{
    cJSON_Delete(((RooflineView *)view)->data);
    vector_free(&((RooflineView *)view)->layers);
}

static bool append_layer(View *view, Text *text)
{
    return selected_layer(view) && append_word(text, data_string(selected_layer(view), "name"));
}

static void go_to_layer(View *view)
{
    jump_to_layer(view->explorer, data_string(selected_layer(view), "name"));
}

static const Placeholder placeholders[] = {{"layer", append_layer, "no layer is selected"}, {0}};

static const Action actions[] = {
    {"Enter", "go to layer", "Go to the layer", "{layer}", .run = go_to_layer},
    {"r", "race", "Race the layer's kernels", "race {layer}"},
    {"t", "tune", "Tune the layer", "tune {layer}"},
    {"B", "time all", "Time every layer, and plot them again", "try bench all; roofline"},
    {0},
};

static const Column columns[] = {
    {" "},
    {"name", 16, COLUMN_KEEPS_END},
    {"time", 0, COLUMN_RIGHT},
    {"to gain", 0, COLUMN_RIGHT},
    {"roofline"},
    {"rate", 0, COLUMN_RIGHT},
    {"", 5, COLUMN_OPTIONAL},
    {"kernel", 16, COLUMN_KEEPS_END | COLUMN_OPTIONAL},
    {0},
};
static const ListType layer_list = {columns, fill_layer};

static const ViewType roofline_view = {
    .name = "Roofline",
    .size = sizeof(RooflineView),
    .lists = {&layer_list},
    .actions = actions,
    .placeholders = placeholders,
    .draw = draw,
    .release = release,
};

void roofline_open(Explorer *explorer, const cJSON *data)
{
    RooflineView *view = (RooflineView *)explorer_open_overlay(explorer, &roofline_view);
    view->data = cJSON_Duplicate(data, true);
    view->roofline = roofline_from_json(data_get(data, "roofline"));
    json_each (layer, data_get(view->data, "layers")) {
        const cJSON *timing = data_get(layer, "timing");
        if (cJSON_IsObject(timing))
            vector_push(&view->layers, layer);
        view->most_gain_us = fmax(view->most_gain_us, optional_number(timing, "gain_us"));
    }
    list_restart(&view->view.lists[0], view->layers.count);
}
