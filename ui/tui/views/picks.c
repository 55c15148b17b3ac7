#include "ui/tui/views/picks.h"

#include "ui/text/render.h"
#include "ui/tui/views/picker.h"

#include <string.h>

void pick_catalog(View *view)
{
    static const PickerType type = {{{" "}, {"catalog"}, {"the candidates are", 20}}, ""};
    static const char *const catalogs[][2] = {
        {"builtin", "tunescope's own kernels, and yours"},
        {"cldnn", "the kernels of " CLDNN_RELEASE ", to explain but not to run"},
        {"openvino", "those that the installed OpenVINO takes for the model"},
    };
    Picker *picker = picker_open(view->explorer, &type, "Catalog", NULL);
    for (size_t i = 0; i < COUNT_OF(catalogs); i++) {
        bool current = strcmp(catalogs[i][0], context_catalog_name(view->context)) == 0;
        SCOPED char *command = xasprintf("catalog %s", catalogs[i][0]);
        picker_add(picker, (PickItem){current ? SYMBOL_CHOSEN : NULL,
                                      {catalogs[i][0], catalogs[i][1]},
                                      command,
                                      .is_current = current});
    }
}

static void add_device(Picker *picker, const Device *device, const Device *in_use)
{
    bool current = device == in_use || (in_use && device->profile_path &&
                                        text_equal(device->profile_path, in_use->profile_path));
    SCOPED char *word =
        device->profile_path ? words_quote(device->profile_path) : xasprintf("%d", device->index);
    SCOPED char *command = xasprintf("device %s", word);
    picker_add(picker, (PickItem){current ? SYMBOL_CHOSEN : NULL,
                                  {device->name, device_type_names.names[device->type],
                                   device->profile_path ? device->profile_path : device->platform},
                                  command,
                                  .is_current = current});
}

void pick_device(View *view)
{
    static const PickerType type = {{{" "}, {"name", 24}, {"type"}, {"from", 16, COLUMN_KEEPS_END}},
                                    ""};
    Picker *picker = picker_open(view->explorer, &type, "Device or profile", NULL);
    vector_each (device, &view->context->devices)
        if (!(*device)->profile_path ||
            !text_starts_with((*device)->profile_path, BUNDLED_PROFILE_PREFIX))
            add_device(picker, *device, view->context->device);
    SCOPED_WITH(device_list_free) DeviceList bundled = device_bundled_profiles();
    vector_each (profile, &bundled)
        add_device(picker, *profile, view->context->device);
}

static void fill_better_kernels(Picker *picker, const cJSON *data)
{
    const cJSON *layers = data_get(data, "layers");
    json_each (row, layers) {
        const cJSON *now = data_get(row, "now"), *then = data_get(row, "then");
        SCOPED char *name = words_quote(data_string(row, "name"));
        SCOPED char *command = xasprintf("layer set %s %s", name, data_string(row, "changes"));
        SCOPED char *before = render_ranked_kernel(now), *after = render_ranked_kernel(then);
        SCOPED char *details = xasprintf("It has %s, and would get %s.", before, after);
        picker_add(picker, (PickItem){NULL,
                                      {data_string(row, "name"), data_string(then, "kernel"),
                                       data_string(row, "changes")},
                                      command,
                                      details});
    }
    if (cJSON_GetArraySize(layers) > 1)
        picker_add(picker, (PickItem){NULL, {"all of these"}, "what-if all --apply"});
}

void pick_better_kernels(View *view)
{
    static const PickerType type = {
        {{" "}, {"layer", 12, COLUMN_KEEPS_END}, {"would get", 20, COLUMN_KEEPS_END}, {"with", 20}},
        "No layout or padding would get any layer a better kernel.",
        "what-if",
        fill_better_kernels};
    picker_open(view->explorer, &type, "Better kernels, for the same results", "what-if all");
}
