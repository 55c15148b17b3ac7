// The options and commands of `help` as the middle of tunescope(1).
#include "ui/text/render.h"

#include <string.h>

// A dash that users type must be a minus, or it can't be searched for or copied.
static void append_escaped(const char *string, Text *text)
{
    if (*string == '.' || *string == '\'')
        text_append(text, "\\&");
    for (; *string; string++) {
        const char *escape = *string == '\\'   ? "\\e"
                             : *string == '-'  ? "\\-"
                             : *string == '\'' ? "\\(aq"
                                               : NULL;
        text_append(text, escape ? escape : (char[]){*string, '\0'});
    }
}

static void append_heading(const char *name, const char *arguments, Text *text)
{
    text_append(text, ".TP\n\\fB");
    append_escaped(name, text);
    text_append(text, *arguments ? "\\fR " : "\\fR");
    // A long list of choices may break after any of them.
    SCOPED_STRINGS Strings choices = strings_split(arguments, "|");
    vector_each (choice, &choices) {
        append_escaped(*choice, text);
        text_append(text, choice == vector_last(&choices) ? "" : choices.count > 12 ? " | " : "|");
    }
    text_append(text, "\n");
}

static void append_line(const char *line, const char *ending, Text *text)
{
    if (*line) {
        append_escaped(line, text);
        text_printf(text, "%s\n", ending);
    }
}

static void append_options(const cJSON *options, Text *text)
{
    json_each (option, options) {
        const char *letter = data_string(option, "letter");
        SCOPED char *name = xasprintf("%s%s%s--%s", *letter ? "-" : "", letter, *letter ? ", " : "",
                                      data_string(option, "name"));
        append_heading(name, data_string(option, "value"), text);
        append_line(data_string(option, "help"), ".", text);
    }
}

void render_man_page(const cJSON *help, Text *text)
{
    text_append(text, ".SH OPTIONS\n");
    append_options(data_get(help, "options"), text);
    text_append(text, ".SH COMMANDS\n");
    const char *group = "";
    json_each (command, data_get(help, "commands")) {
        if (strcmp(data_string(command, "group"), group) != 0)
            text_printf(text, ".SS %s\n", group = data_string(command, "group"));
        append_heading(data_string(command, "name"), data_string(command, "arguments"), text);
        append_line(data_string(command, "summary"), ".", text);
        append_line(data_string(command, "details"), "", text);
        if (data_get(command, "options")->child) {
            text_append(text, ".RS\n");
            append_options(data_get(command, "options"), text);
            text_append(text, ".RE\n");
        }
    }
}
