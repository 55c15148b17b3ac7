// `export` for problems.
#include "ui/text/render.h"

static void render_winners(const cJSON *data, Text *text)
{
    if (optional_get(data, "program"))
        text_append(text, data_string(data, "program"));
    else
        text_printf(text, "%s\n", data_string(data, "message"));
}

const Renderer problem_export_renderers[] = {
    {"problem export", render_winners},
    {0},
};
