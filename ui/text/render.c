#include "ui/text/render.h"

#include "tune/config.h"
#include "ui/text/display.h"

#include <inttypes.h>
#include <locale.h>
#include <math.h>
#include <stdio.h>
#include <string.h>
#include <wchar.h>

extern const Renderer cache_renderers[];
extern const Renderer cache_choices_renderers[];
extern const Renderer capture_renderers[];
extern const Renderer catalog_renderers[];
extern const Renderer counter_renderers[];
extern const Renderer device_renderers[];
extern const Renderer explain_renderers[];
extern const Renderer kernel_check_renderers[];
extern const Renderer merge_renderers[];
extern const Renderer model_renderers[];
extern const Renderer openvino_bench_renderers[];
extern const Renderer openvino_edit_renderers[];
extern const Renderer openvino_explain_renderers[];
extern const Renderer openvino_layers_renderers[];
extern const Renderer problem_renderers[];
extern const Renderer problem_export_renderers[];
extern const Renderer bench_renderers[];
extern const Renderer race_renderers[];
extern const Renderer times_renderers[];
extern const Renderer session_renderers[];
extern const Renderer timeline_renderers[];
extern const Renderer trials_renderers[];
extern const Renderer tune_renderers[];

// Each list is ended by a renderer without a command.
static const Renderer *const renderers[] = {
    cache_renderers,
    cache_choices_renderers,
    capture_renderers,
    catalog_renderers,
    counter_renderers,
    device_renderers,
    explain_renderers,
    kernel_check_renderers,
    merge_renderers,
    model_renderers,
    openvino_bench_renderers,
    openvino_edit_renderers,
    openvino_explain_renderers,
    openvino_layers_renderers,
    problem_renderers,
    problem_export_renderers,
    bench_renderers,
    race_renderers,
    times_renderers,
    session_renderers,
    timeline_renderers,
    trials_renderers,
    tune_renderers,
};

enum { LINE_WIDTH = 80, SLOT_SIZE = 96, SLOT_COUNT = 16 };

static const Renderer *find_renderer(const char *command)
{
    for (size_t i = 0; i < COUNT_OF(renderers) && command; i++)
        for (const Renderer *renderer = renderers[i]; renderer->command; renderer++)
            if (strcmp(renderer->command, command) == 0)
                return renderer;
    return NULL;
}

char *render_text(const char *command, const cJSON *data)
{
    SCOPED Text raw = {0};
    Text safe = {0};
    const char *row_kind = optional_string(data, "row_kind");
    char *for_rows = *row_kind && command ? xasprintf("%s %s", row_kind, command) : NULL;
    const Renderer *renderer = find_renderer(for_rows);
    renderer = renderer ? renderer : find_renderer(command);
    free(for_rows);
    // This table and the evidence are the same for every kind of row.
    if (text_equal(command, "layers") && optional_bool(data, "about_times"))
        render_times_table(data, &raw);
    else if (renderer)
        renderer->render(data, &raw);
    else if (*optional_string(data, "message"))
        text_printf(&raw, "%s\n", optional_string(data, "message"));
    if (optional_get(data, "evidence"))
        render_evidence(data, &raw);
    // A printed export holds its own notes, and must still compile.
    const cJSON *notes = optional_get(data, "program") ? NULL : optional_get(data, "notes");
    json_each (note, notes)
        text_printf(&raw, "note: %s\n", note->valuestring);
    display_escape(text_view(&raw), true, &safe);
    return text_take(&safe);
}

// cJSON passes on DEL, the C1 controls and bytes that aren't UTF-8.
char *render_json(const cJSON *data)
{
    SCOPED char *json = cJSON_PrintUnformatted(data);
    Text safe = {0};
    locale_t utf8 = newlocale(LC_CTYPE_MASK, UTF8_LOCALE, NULL), previous = uselocale(utf8);
    const char *copied = json;
    for (const char *at = json; *at;) {
        wchar_t character = (unsigned char)*at;
        size_t length =
            character < 0x7F ? 1 : mbrtowc(&character, at, strnlen(at, 4), &(mbstate_t){0});
        bool valid = length <= 4 && character <= 0x10FFFF;
        length = valid ? length : 1;
        if (!valid || (character >= 0x7F && character < 0xA0) || display_reorders(character)) {
            text_append_bytes(&safe, copied, (size_t)(at - copied));
            text_printf(&safe, "\\u%04x", valid ? (unsigned)character : 0xFFFD);
            copied = at + length;
        }
        at += length;
    }
    text_append(&safe, copied);
    uselocale(previous);
    if (utf8)
        freelocale(utf8);
    return text_take(&safe);
}

void render_result(const char *command, const cJSON *data, bool json, Text *text)
{
    SCOPED char *rendered = json ? render_json(data) : render_text(command, data);
    text_printf(text, "%s%s", rendered, json ? "\n" : "");
}

const char *render_briefly(const char *format, ...)
{
    static _Thread_local char slots[SLOT_COUNT][SLOT_SIZE];
    static _Thread_local size_t next;
    char *slot = slots[next++ % SLOT_COUNT];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(slot, SLOT_SIZE, format, arguments);
    va_end(arguments);
    return slot;
}

const char *render_time(double microseconds)
{
    if (microseconds <= 0)
        return "-";
    const char *unit = microseconds < 999.5     ? display_symbol("µs", "us")
                       : microseconds < 999.5e3 ? "ms"
                                                : "s";
    double value = microseconds / (microseconds < 999.5 ? 1 : microseconds < 999.5e3 ? 1e3 : 1e6);
    return render_briefly("%.*f %s", value < 9.995 ? 2 : value < 99.95 ? 1 : 0, value, unit);
}

const char *render_clock(double seconds)
{
    long whole = lround(fmax(seconds, 0));
    if (whole < 3600)
        return render_briefly("%ld:%02ld", whole / 60, whole % 60);
    return render_briefly("%ld:%02ld:%02ld", whole / 3600, whole / 60 % 60, whole % 60);
}

static const char *group_digits(int64_t number)
{
    if (number < 1000)
        return render_briefly("%" PRId64, number);
    return render_briefly("%s,%03" PRId64, group_digits(number / 1000), number % 1000);
}

const char *render_count(int64_t count, const char *one, const char *many)
{
    const char *noun = count == 1 ? one : many;
    return render_briefly("%s%s%s", group_digits(count), *noun ? " " : "", noun);
}

const char *render_index(int64_t index)
{
    return index < 0 ? "default" : render_briefly("#%" PRId64, index);
}

void render_list(const cJSON *list, Text *text)
{
    json_each (item, list)
        text_printf(text, "%s%s", item->valuestring, item->next ? ", " : "");
    if (!list || !list->child)
        text_append(text, "none");
}

void render_list_cell(const cJSON *list, Table *table)
{
    SCOPED Text text = {0};
    render_list(list, &text);
    table_cell(table, "%s", text_view(&text));
}

void render_config(const cJSON *config, Text *text)
{
    json_each (tunable, config) {
        SCOPED char *value = tunable_value_format(tunable_value_from_json(tunable));
        text_printf(text, "%s=%s%s", tunable->string, value, tunable->next ? "," : "");
    }
}

void render_log(const char *log, bool whole, Text *text)
{
    enum { MOST_LINES = 20 };
    for (int lines = 0; *(log += strspn(log, "\n")); lines++) {
        if (lines == MOST_LINES && !whole) {
            text_append(text, "  | ... (--json has the rest)\n");
            return;
        }
        int length = (int)strcspn(log, "\n");
        text_printf(text, "  | %.*s\n", length, log);
        log += length;
    }
}

void render_paragraph(const char *paragraph, int indent, Text *text)
{
    SCOPED_STRINGS Strings words = strings_split(paragraph, " ");
    size_t column = 0;
    vector_each (word, &words) {
        size_t width = display_width(*word);
        if (column && column + 1 + width > LINE_WIDTH) {
            text_append(text, "\n");
            column = 0;
        }
        int gap = column ? 1 : indent;
        text_printf(text, "%*s%s", gap, "", *word);
        column += (size_t)gap + width;
    }
    text_append(text, "\n");
}
