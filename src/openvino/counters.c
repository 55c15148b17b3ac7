#include "openvino/counter_forms.h"

#include "base/file.h"
#include "base/number.h"

#include <stdio.h>
#include <string.h>

// Far more than the lines that benchmark_app prints before its counters.
enum { LOOKED_AT_BYTES = 1 << 20 };

typedef enum { NO_COUNTERS, COUNTER_TEXT, COUNTER_CSV, COUNTER_JSON, COUNTER_GRAPH } CounterForm;

static CounterForm form_of(const char *text)
{
    char first = text[strspn(text, " \t\r\n")];
    const char *type = strstr(text, "layerType:");
    if (first == '<')
        return strstr(text, "execTimeMcs=") ? COUNTER_GRAPH : NO_COUNTERS;
    if (first == '{')
        return strstr(text, "\"exec_type\"") ? COUNTER_JSON : NO_COUNTERS;
    return type && strstr(type, "execType:")                                 ? COUNTER_TEXT
           : strcasestr(text, "layerName") && strcasestr(text, "execStatus") ? COUNTER_CSV
                                                                             : NO_COUNTERS;
}

bool openvino_is_counters_file(const char *path)
{
    FILE *file =
        file_is_stream(path) || file_has_extension(path, ".layers") ? NULL : fopen(path, "re");
    if (!file)
        return false;
    char *start = xcalloc(LOOKED_AT_BYTES + 1, 1);
    bool found = fread(start, 1, LOOKED_AT_BYTES, file) &&
                 (form_of(text_skip_bom(start)) != NO_COUNTERS || strstr(start, "/11] "));
    fclose(file);
    free(start);
    return found;
}

bool counters_parse_time(const char *label, const char *value, double *time_us, Error *error)
{
    // A spreadsheet may have saved it with a decimal comma. None has thousands.
    char *number = xstrdup(value), *comma = strchr(number, ',');
    if (comma)
        *comma = '.';
    const char *unit = strcasestr(label, "ms");
    bool is_in_ms = unit && unit < label + strcspn(label, ":");
    Strings parts = strings_split(number, ":");
    double total = 0, part = 0;
    bool ok = parts.count == 1 || parts.count == 3;
    for (size_t i = 0; ok && i < parts.count; i++) {
        ok = number_parse_real(text_trim(parts.items[i]), &part, error) && part >= 0 && part < 1e12;
        total = total * 60 + part;
    }
    *time_us = total * (parts.count == 3 ? 1e6 : is_in_ms ? 1e3 : 1);
    strings_free(&parts);
    free(number);
    return ok || error_set(error, ERROR_INPUT, "'%.40s' is not a time", value);
}

static const char *status_name(const char *status)
{
    return !status || text_ends_with(status, "EXECUTED") ? "executed"
           : text_ends_with(status, "OPTIMIZED_OUT")     ? "optimized_out"
           : text_ends_with(status, "NOT_RUN")           ? "not_run"
                                                         : NULL;
}

// "KERNEL__f16". The templates of two kernels have a type in their name, which caches leave out.
static void split_exec_type(const char *exec_type, OvCounter *counter)
{
    const char *mark = NULL;
    for (const char *at = exec_type; (at = strstr(at, "__")); at++)
        mark = at;
    bool has_precision = mark && strlen(mark) <= strlen("__dynamic") && !strchr(mark + 2, '_');
    char *kernel =
        xstrndup(exec_type, has_precision ? (size_t)(mark - exec_type) : strlen(exec_type));
    if (strstr(kernel, "_gemm_like_fp") || strstr(kernel, "_yxio_b16_fp"))
        *strrchr(kernel, '_') = '\0';
    if (strcmp(kernel, "undef") == 0)
        *kernel = '\0';
    counter->kernel = kernel;
    counter->precision = xstrdup(has_precision ? mark + 2 : "");
}

static void counter_free(OvCounter *counter)
{
    free(counter->name);
    free(counter->type);
    free(counter->kernel);
    free(counter->precision);
    free(counter->status);
    free(counter->output);
    free(counter->nodes);
}

static char *unique_name(CounterBuilder *builder, const char *name)
{
    size_t count = 0;
    map_get(&builder->repeats, name, &count);
    char *unique = xstrdup(name);
    while (count && map_get(&builder->repeats, unique, NULL)) {
        free(unique);
        unique = xasprintf("%s#%zu", name, ++count);
    }
    map_set(&builder->repeats, unique, 1);
    map_set(&builder->repeats, name, count ? count : 1);
    return unique;
}

bool counters_add(CounterBuilder *builder, const CounterRow *row, Error *error)
{
    OvCounters *counters = builder->counters;
    const char *status = status_name(row->status);
    if (!status)
        return error_set(error, ERROR_INPUT, "'%.40s' is not a layer's status", row->status);
    if (counters->layers.count == OV_MOST_COUNTERS)
        return error_set(error, ERROR_INPUT, "it has more than the limit of %d layers",
                         OV_MOST_COUNTERS);
    OvCounter counter = {.name = unique_name(builder, row->name),
                         .type = xstrdup(row->type ? row->type : ""),
                         .status = xstrdup(status),
                         .output = xstrdup(row->output ? row->output : ""),
                         .nodes = xstrdup(row->nodes ? row->nodes : ""),
                         .time_us = row->time_us};
    split_exec_type(row->exec_type ? row->exec_type : "", &counter);
    builder->request_has_rows = true;
    builder->request_ran |= row->time_us > 0;
    size_t position;
    if (!map_get(&builder->positions, counter.name, &position)) {
        map_set(&builder->positions, counter.name, counters->layers.count);
        vector_push(&counters->layers, counter);
        return true;
    }
    // A request that never ran knows neither kernels nor times.
    OvCounter *known = &counters->layers.items[position];
    if (known->time_us > 0 || row->time_us == 0) {
        known->time_us += row->time_us;
        counter_free(&counter);
    } else {
        counter_free(known);
        *known = counter;
    }
    return true;
}

void counters_end_request(CounterBuilder *builder)
{
    builder->counters->requests += builder->request_has_rows;
    builder->requests_run += builder->request_ran;
    builder->request_has_rows = builder->request_ran = false;
    map_free(&builder->repeats);
    builder->repeats = (Map){0};
}

bool openvino_counters_parse(const char *text, OvCounters *counters, Error *error)
{
    CounterForm form = form_of(text);
    *counters = (OvCounters){.is_graph = form == COUNTER_GRAPH};
    CounterBuilder builder = {counters};
    bool ok = form == COUNTER_GRAPH  ? counters_read_graph(text, &builder, error)
              : form == COUNTER_JSON ? counters_read_json(text, &builder, error)
              : form == COUNTER_CSV
                  ? counters_read_csv(text, strcasestr(text, "layerName"), &builder, error)
                  : counters_read_text(text, &builder, error);
    counters_end_request(&builder);
    map_free(&builder.positions);
    vector_each (layer, &counters->layers)
        layer->time_us /= (double)max_i64(builder.requests_run, 1);
    return ok && (counters->layers.count ||
                  error_set(error, ERROR_INPUT,
                            "it has no layer's counters; run benchmark_app with -pc, or with "
                            "-report_type detailed_counters"));
}

bool openvino_counters_read(const char *path, OvCounters *counters, Error *error)
{
    *counters = (OvCounters){0};
    char *text = file_read_text(path, OV_MOST_COUNTER_BYTES, error);
    bool ok =
        text && (openvino_counters_parse(text, counters, error) || error_prefix(error, "%s", path));
    free(text);
    return ok;
}

void openvino_counters_drop_idle(OvCounters *counters)
{
    size_t kept = 0;
    vector_each (layer, &counters->layers) {
        if (*layer->kernel && strcmp(layer->status, "executed") == 0)
            counters->layers.items[kept++] = *layer;
        else
            counter_free(layer);
    }
    counters->layers.count = kept;
}

void openvino_counters_free(OvCounters *counters)
{
    vector_each (layer, &counters->layers)
        counter_free(layer);
    vector_free(&counters->layers);
}
