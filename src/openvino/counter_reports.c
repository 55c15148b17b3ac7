// benchmark_app's counters, as text, CSV and JSON.
#include "openvino/counter_forms.h"

#include "base/json.h"

#include <string.h>
#include <strings.h>

// The word after the label's colon, or NULL. Releases differ in the order of the labels.
static char *labelled_word(const char *label)
{
    const char *colon = label ? strchr(label, ':') : NULL;
    if (!colon)
        return NULL;
    const char *word = colon + 1 + strspn(colon + 1, " \t");
    size_t length = strcspn(word, " \t");
    // A full column leaves no space before the next label.
    static const char *const labels[] = {"realTime", "cpuTime", "cpu:", "execType:"};
    for (size_t i = 0; i < COUNT_OF(labels); i++) {
        const char *next = memmem(word, length, labels[i], strlen(labels[i]));
        length = next ? (size_t)(next - word) : length;
    }
    return xstrndup(word, length);
}

// Cuts the status from the end of `head`, which may have no space before it.
static const char *take_status(char *head)
{
    static const char *const statuses[] = {"EXECUTED", "OPTIMIZED_OUT", "NOT_RUN"};
    for (size_t i = 0; i < COUNT_OF(statuses); i++) {
        if (!text_ends_with(head, statuses[i]))
            continue;
        head[strlen(head) - strlen(statuses[i])] = '\0';
        if (text_ends_with(head, "Status."))
            head[strlen(head) - strlen("Status.")] = '\0';
        return statuses[i];
    }
    return NULL;
}

// NAME STATUS layerType: TYPE execType: KERNEL realTime (ms): TIME cpuTime (ms): TIME
static bool read_text_row(char *line, char *labels, CounterBuilder *builder, Error *error)
{
    const char *time_label = strstr(labels, "realTime");
    char *type = labelled_word(labels), *exec_type = labelled_word(strstr(labels, "execType:"));
    char *time = labelled_word(time_label);
    *labels = '\0';
    char *head = text_trim(line + (text_starts_with(line, "[ INFO ]") ? strlen("[ INFO ]") : 0));
    CounterRow row = {.status = take_status(head), .type = type, .exec_type = exec_type};
    row.name = text_trim(head);
    bool ok = row.status && exec_type && time
                  ? counters_parse_time(time_label, time, &row.time_us, error) &&
                        counters_add(builder, &row, error)
                  : error_set(error, ERROR_INPUT,
                              "a layer's line has its name, status, layerType, execType and "
                              "realTime; this one was cut or wrapped");
    free(time);
    free(exec_type);
    free(type);
    return ok;
}

bool counters_read_text(const char *text, CounterBuilder *builder, Error *error)
{
    Strings lines = strings_split(text, strchr(text, '\n') ? "\n" : "\r");
    bool ok = true;
    for (size_t i = 0; i < lines.count && ok; i++) {
        char *line = text_trim(lines.items[i]), *labels = strstr(line, "layerType:");
        if (labels)
            ok = read_text_row(line, labels, builder, error) ||
                 error_prefix(error, "line %zu", i + 1);
        else if (strcasestr(line, "Performance counts") || text_starts_with(line, "Total time"))
            counters_end_request(builder);
    }
    strings_free(&lines);
    return ok;
}

// One record, without the empty fields at its end. The sorted report quotes as RFC 4180 does.
static Strings take_record(const char **at, char separator)
{
    Strings fields = {0};
    Text field = {0};
    for (bool quoted = false, ended = false; !ended;) {
        char byte = **at;
        *at += byte != '\0';
        ended = !byte || (!quoted && (byte == '\n' || byte == '\r'));
        if (ended || (!quoted && byte == separator)) {
            strings_add(&fields, field.data ? text_trim(field.data) : "");
            text_free(&field);
        } else if (byte == '"' && quoted && **at == '"') {
            text_append_bytes(&field, (*at)++, 1);
        } else if (byte == '"' && (quoted || !field.length)) {
            quoted = !quoted;
        } else {
            text_append_bytes(&field, &byte, 1);
        }
    }
    while (fields.count && !**vector_last(&fields))
        free(fields.items[--fields.count]);
    return fields;
}

static const char *field_of(const Strings *header, const Strings *fields, const char *column,
                            const char **title)
{
    for (size_t i = 0; i < header->count && i < fields->count; i++) {
        if (strncasecmp(header->items[i], column, strlen(column)) == 0) {
            *title = header->items[i];
            return fields->items[i];
        }
    }
    return NULL;
}

// The tools don't quote a name that holds the separator, so the fields in excess are the name's.
static void join_name(Strings *fields, size_t count, char separator)
{
    size_t excess = fields->count - count;
    Text name = {0};
    for (size_t i = 0; i <= excess; i++) {
        text_printf(&name, "%.*s%s", i > 0, &separator, fields->items[i]);
        free(fields->items[i]);
    }
    memmove(fields->items, fields->items + excess, count * sizeof *fields->items);
    fields->items[0] = text_take(&name);
    fields->count = count;
}

static bool read_csv_row(const Strings *header, const Strings *fields, CounterBuilder *builder,
                         Error *error)
{
    const char *title;
    CounterRow row = {.name = field_of(header, fields, "layerName", &title)};
    row.status = field_of(header, fields, "execStatus", &title);
    row.type = field_of(header, fields, "layerType", &title);
    row.exec_type = field_of(header, fields, "execType", &title);
    if (!fields->count || (fields->count == 1 && strchr("#`", *fields->items[0])) ||
        (row.name && text_starts_with(row.name, "Total") && !(row.status && *row.status)))
        return true;
    const char *time = field_of(header, fields, "realTime", &title);
    if (!row.name || !row.status || !row.exec_type || !time)
        return error_set(error, ERROR_INPUT,
                         "a row needs its layerName, execStatus, execType and realTime");
    // The tools write milliseconds, but a column may have been converted and renamed.
    const char *unit =
        strcasestr(title, "us") || strstr(title, "µs") || strstr(title, "μs") ? "" : "ms";
    return counters_parse_time(unit, time, &row.time_us, error) &&
           counters_add(builder, &row, error);
}

bool counters_read_csv(const char *text, const char *header, CounterBuilder *builder, Error *error)
{
    const char *at = header, *start;
    while (at > text && !strchr("\r\n", at[-1]))
        at--;
    char separator = at[strcspn(at, ";,\t|")];
    Strings titles = take_record(&at, separator);
    bool ok = true;
    while (ok && *(start = at)) {
        Strings fields = take_record(&at, separator);
        if (fields.count > titles.count && strcasecmp(titles.items[0], "layerName") == 0)
            join_name(&fields, titles.count, separator);
        if (fields.count > 1 && strcmp(fields.items[1], titles.items[titles.count > 1]) == 0)
            counters_end_request(builder);
        else
            ok = read_csv_row(&titles, &fields, builder, error);
        strings_free(&fields);
    }
    strings_free(&titles);
    size_t line = 1;
    for (const char *byte = text; !ok && byte < start; byte++)
        line += *byte == '\n';
    return ok || error_prefix(error, "line %zu", line);
}

// Times are in milliseconds: strings from the Python tool, and numbers from the C++ one.
static bool read_json_request(const cJSON *request, CounterBuilder *builder, Error *error)
{
    const cJSON *node;
    cJSON_ArrayForEach (node, json_get(request, "nodes")) {
        CounterRow row = {json_string(node, "name"), json_string(node, "status"),
                          json_string(node, "node_type"), json_string(node, "exec_type")};
        const cJSON *item = json_get(node, "real_time");
        char *time =
            cJSON_IsNumber(item) ? cJSON_Print(item) : xstrdup(json_string(node, "real_time"));
        bool ok = counters_parse_time("(ms)", time, &row.time_us, error) &&
                  counters_add(builder, &row, error);
        free(time);
        if (!ok)
            return error_prefix(error, "the node '%.200s'", row.name);
    }
    counters_end_request(builder);
    return true;
}

bool counters_read_json(const char *text, CounterBuilder *builder, Error *error)
{
    cJSON *root = json_parse(text, "the report", error);
    bool ok = root && read_json_request(json_get(root, "avg_performance"), builder, error);
    const cJSON *request;
    cJSON_ArrayForEach (request, json_get(root, "detailed_performance"))
        ok = ok && read_json_request(request, builder, error);
    cJSON_Delete(root);
    return ok;
}
