// Text for help, jobs and the history.
#include "ui/text/render.h"

#include <inttypes.h>
#include <string.h>

static const char usage[] =
    "tunescope explains, tunes and caches the choice of OpenCL kernels.\n"
    "\n"
    "  tunescope [OPTIONS] [FILE...]        the explorer, with those files open\n"
    "  tunescope [OPTIONS] COMMAND [ARGS]   one command\n"
    "  tunescope [OPTIONS] -c 'CMD; CMD'    several\n"
    "  tunescope [OPTIONS] -f SCRIPT        a script; so is piped input\n"
    "  tunescope [OPTIONS] --shell          the prompt without the full screen\n";

static void render_options(const cJSON *options, Text *text)
{
    json_each (option, options) {
        const char *letter = data_string(option, "letter"), *value = data_string(option, "value");
        text_printf(text, "  %s%s%s--%s%s%s\n", *letter ? "-" : "", letter, *letter ? ", " : "",
                    data_string(option, "name"), *value ? " " : "", value);
        render_paragraph(data_string(option, "help"), 6, text);
    }
}

static void render_command(const cJSON *command, Text *text)
{
    const cJSON *options = data_get(command, "options");
    const char *arguments = data_string(command, "arguments");
    text_printf(text, "%s%s%s%s\n\n", data_string(command, "name"), *arguments ? " " : "",
                arguments, options->child ? " [OPTIONS]" : "");
    const char *details = data_string(command, "details");
    SCOPED char *paragraph =
        xasprintf("%s.%s%s", data_string(command, "summary"), *details ? " " : "", details);
    render_paragraph(paragraph, 2, text);
    if (options->child)
        text_append(text, "\n");
    render_options(options, text);
}

static void render_overview(const cJSON *command, Text *text)
{
    while (command) {
        const char *group = data_string(command, "group");
        text_printf(text, "\n%s\n", group);
        Table table = table_new("|");
        for (; command && strcmp(data_string(command, "group"), group) == 0;
             command = command->next) {
            table_cell(&table, "%-15s", data_string(command, "name"));
            table_cell(&table, "%s", data_string(command, "summary"));
        }
        table_finish(&table, "  ", text);
    }
}

static void render_help(const cJSON *data, Text *text)
{
    if (strcmp(data_string(data, "format"), "roff") == 0) {
        render_man_page(data, text);
        return;
    }
    const char *topic = data_string(data, "topic");
    const cJSON *command = data_get(data, "commands")->child;
    if (!*topic) {
        text_append(text, usage);
    } else if (strcasecmp(data_string(command, "name"), topic) == 0) {
        render_command(command, text);
        command = command->next;
    }
    render_overview(command, text);
    if (!*topic) {
        text_append(text, "\nOptions, before or after any command\n");
        render_options(data_get(data, "options"), text);
        text_append(
            text,
            "\nA LAYER is a name, a row number, a spec such as 'conv in=1x3x8x8 out=16 k=3', or a\n"
            "version_2 key. 'help COMMAND' tells more, and 'man tunescope' tells all.\n");
    }
}

static void render_jobs(const cJSON *data, Text *text)
{
    const cJSON *jobs = data_get(data, "jobs");
    if (!jobs->child) {
        text_append(text, "No jobs are running.\n");
        return;
    }
    Table table = table_new(">job|command|>left|doing");
    json_each (job, jobs) {
        table_cell(&table, "%" PRId64, data_integer(job, "id"));
        table_cell(&table, "%s", data_string(job, "command"));
        table_cell(&table, "%s",
                   optional_get(job, "seconds_left")
                       ? render_clock(optional_number(job, "seconds_left"))
                       : "-");
        table_cell(&table, "%s", data_string(job, "doing"));
    }
    table_finish(&table, "", text);
}

static void render_lines(const cJSON *lines, Text *text)
{
    json_each (line, lines)
        text_printf(text, "%s\n", line->valuestring);
}

static void render_history(const cJSON *data, Text *text)
{
    render_lines(data_get(data, "history"), text);
}

static void render_matches(const cJSON *data, Text *text)
{
    render_lines(data_get(data, "matches"), text);
}

const Renderer session_renderers[] = {
    {"help", render_help},
    {"complete", render_matches},
    {"jobs", render_jobs},
    {"history", render_history},
    {0},
};
