// Each device and profile, what it can do, and how many kernels it can run.
#include "ui/tui/explorer.h"

#include "base/file.h"

#include <string.h>

typedef struct {
    View view;
    DeviceList bundled;          // the built-in profiles
    VECTOR(const Device *) rows; // the context's other devices, and then those
} DevicesView;

static const Device *selected_device(View *view)
{
    size_t row = list_selected(&view->lists[0]);
    return row == NO_ROW ? NULL : ((DevicesView *)view)->rows.items[row];
}

static bool is_bundled(const Device *device)
{
    return device->profile_path && text_starts_with(device->profile_path, BUNDLED_PROFILE_PREFIX);
}

static void list_devices(DevicesView *view)
{
    const Device *current = view->view.context->device;
    if (!view->bundled.count)
        view->bundled = device_bundled_profiles();
    view->rows.count = 0;
    vector_each (device, &view->view.context->devices)
        if (!is_bundled(*device))
            vector_push(&view->rows, *device);
    vector_each (profile, &view->bundled) {
        bool is_current =
            current && is_bundled(current) && strcmp(current->name, (*profile)->name) == 0;
        vector_push(&view->rows, is_current ? current : *profile);
    }
    list_set_rows(&view->view.lists[0], view->rows.count);
}

static void release(View *view)
{
    device_list_free(&((DevicesView *)view)->bundled);
    vector_free(&((DevicesView *)view)->rows);
}

static void add_kernel_count(Context *context, const Device *device, CatalogId id, Cells *cells)
{
    const Catalog *catalog = context->catalogs[id];
    size_t count = 0;
    if (!catalog) {
        cells_add(cells, STYLE_MUTED, "-");
        return;
    }
    vector_each (kernel, &catalog->kernels)
        count += kernel_suits_device(*kernel, device);
    cells_add(cells, STYLE_PLAIN, "%zu of %zu", count, catalog->kernels.count);
}

static void fill_device(void *owner, size_t row, Cells *cells)
{
    Context *context = ((View *)owner)->context;
    const Device *device = ((DevicesView *)owner)->rows.items[row];
    bool current = device == context->device;
    cells_add(cells, STYLE_GOOD, "%s", current ? SYMBOL_CHOSEN : "");
    cells_add(cells, current ? STYLE_STRONG : STYLE_PLAIN, "%s", device->name);
    cells_add(cells, STYLE_PLAIN, "%s%s", device_type_names.names[device->type],
              device->profile_path ? " profile" : "");
    cells_add(cells, STYLE_PLAIN, "%ld", (long)device->compute_units);
    add_kernel_count(context, device, CATALOG_BUILTIN, cells);
    add_kernel_count(context, device, CATALOG_CLDNN, cells);
    cells_add(cells, STYLE_MUTED, "%s",
              device->profile_path ? device->profile_path : device->platform);
}

static bool update(View *view)
{
    if (!view_is_behind(view))
        return false;
    Error ignored; // the Layers view reports them
    explorer_device(view->explorer, &ignored);
    for (CatalogId id = 0; id < CATALOG_COUNT; id++)
        context_catalog_by_id(view->context, id, &ignored);
    list_devices((DevicesView *)view);
    return false;
}

static void draw_capabilities(const Device *device, Rect *area)
{
    enum { CELL = 25 };
    Pen pen = {0};
    for (size_t i = 0; i < capability_names.count; i++) {
        bool has = device_has(device, (Capability)i);
        if (pen.end - pen.x < CELL)
            pen = pen_next_line(area);
        int end = pen.x + CELL;
        pen_write(&pen, has ? STYLE_GOOD : STYLE_MUTED, has ? SYMBOL_YES : SYMBOL_NO);
        pen_printf(&pen, has ? STYLE_PLAIN : STYLE_MUTED, " %s", capability_names.names[i]);
        pen.x = end;
    }
}

static void draw_words(Rect *area, const char *label, const Strings *words)
{
    SCOPED char *text = strings_join(words, 0, ", ");
    draw_field(area, label, STYLE_PLAIN, "%s", text);
}

static void draw_details(const View *view, const Device *device, Rect area)
{
    draw_capabilities(device, &area);
    rect_cut_top(&area, 1);
    if (device->profile_path)
        draw_field(&area, "profile", STYLE_PLAIN, "%s: it explains choices, but can't run kernels",
                   device->profile_path);
    else
        draw_field(&area, "driver", STYLE_PLAIN, "%s %s", device->platform, device->driver);
    draw_field(&area, "limits", STYLE_PLAIN, "work groups of %ld, %ld KiB of local memory",
               (long)device->max_work_group_size, (long)(device->local_memory_bytes / 1024));
    if (device->global_memory_bytes)
        draw_field(&area, "memory", STYLE_PLAIN, "%ld MiB, at most %ld MiB in one buffer",
                   (long)(device->global_memory_bytes / MEBIBYTE),
                   (long)(device->max_allocation_bytes / MEBIBYTE));
    vector_each (problem, &view->context->driver_problems)
        draw_field(&area, "warning", STYLE_WARNING, "%s", problem->message);
    SCOPED_STRINGS Strings beyond = {0};
    const Catalog *catalog = view->context->openvino.selected
                                 ? NULL
                                 : view->context->catalogs[view->context->catalog_id];
    for (size_t i = 0; catalog && i < catalog->kernels.count; i++)
        if (!kernel_suits_device(catalog->kernels.items[i], device))
            strings_add(&beyond, catalog->kernels.items[i]->name);
    draw_words(&area, "can't run", &beyond);
    draw_words(&area, "extensions", &device->extensions);
}

static void draw(View *view, Rect area)
{
    Error error;
    if (!view->context->devices.count) {
        explorer_device(view->explorer, &error);
        view_draw_list(view, 0, rect_cut_bottom(&area, 6), "Built-in profiles", "");
        draw_notice(draw_frame(area, "Devices", NULL, false), error.message,
                    explorer_is_starting(view->explorer) ? "" : "Press o to open a profile.");
        return;
    }
    int rows = (int)((DevicesView *)view)->rows.count;
    DetailPanes panes = geometry_details(area, area.height - 5 - (rows < 8 ? rows + 1 : 8));
    const Device *device = selected_device(view);
    view_draw_list(view, 0, panes.list, "Devices and profiles", "");
    Rect inside = draw_frame(panes.details, device ? device->name : "Device", NULL, false);
    if (device)
        draw_details(view, device, inside);
}

static bool append_device(View *view, Text *text)
{
    const Device *device = selected_device(view);
    if (device && !device->profile_path)
        text_printf(text, "%d", device->index);
    else if (device)
        append_word(text, device->profile_path);
    return device != NULL;
}

static const Column columns[] = {
    {" "},
    {"name", 24},
    {"type"},
    {"units", 0, COLUMN_RIGHT},
    {"kernels", 0, COLUMN_RIGHT},
    {"of clDNN", 0, COLUMN_RIGHT},
    {"from", 24, COLUMN_OPTIONAL | COLUMN_KEEPS_END},
    {0},
};

static const ListType device_list = {columns, fill_device};

static const Placeholder placeholders[] = {
    {"device", append_device, "there is no device; press o to open a profile"},
    {0},
};

static const Action actions[] = {
    {"Enter", "use", "Switch to the device", "device {device}"},
    {"o", "open profile", "Open a device profile", "device ", .asks = true},
    {"S", "save profile", "Save the current device as a profile", "device save ", .asks = true},
    {"r", "list", "List the devices", "devices"},
    {"D", "doctor", "Check the OpenCL set-up", "doctor"},
    {0},
};

const ViewType devices_view = {
    .name = "Devices",
    .size = sizeof(DevicesView),
    .lists = {&device_list},
    .actions = actions,
    .placeholders = placeholders,
    .draw = draw,
    .update = update,
    .release = release,
};
