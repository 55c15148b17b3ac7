// Text for what `explain` decodes from one of OpenVINO's error messages.
#include "ui/text/render.h"

#include <string.h>

static void render_padding(const cJSON *tensor, const char *side, Text *text)
{
    Text list = {0};
    json_each (item, data_get(tensor, side))
        text_printf(&list, "%s%.0f", list.length ? "," : "", item->valuedouble);
    if (strpbrk(text_view(&list), "123456789"))
        text_printf(text, ", padded %s by %s", side + strlen("pad_"), list.data);
    text_free(&list);
}

void render_message_report(const cJSON *report, Text *text)
{
    const char *kind = data_string(report, "kind"), *operation = data_string(report, "operation");
    text_printf(text, "OpenVINO found no %s for %s\nkind     %s%s%s\n",
                *data_string(report, "key") ? "kernel" : "layout", data_string(report, "node"),
                *kind ? kind : "not named", *operation ? ", from the model's " : "", operation);
    json_each (item, data_get(report, "tensors")) {
        text_printf(text, "%-8s %s", data_string(item, "role"), data_string(item, "text"));
        render_padding(item, "pad_before", text);
        render_padding(item, "pad_after", text);
        text_append(text, "\n");
    }
    const char *label = "requires";
    json_each (item, data_get(report, "features")) {
        text_printf(text, "%-8s %s: %s\n", label, data_string(item, "feature"),
                    data_string(item, "why"));
        label = "";
    }
}
