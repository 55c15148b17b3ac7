#include "context/rows.h"

#include "context/openvino.h"

RowKind context_row_kind(const Context *context)
{
    return !context->rows.kind && context->openvino.selected ? ROWS_OPENVINO : context->rows.kind;
}

void context_set_rows(Context *context, Rows *rows, const char *origin)
{
    context_set_layers(context, &(LayerList){0}, origin);
    context->rows = *rows;
    *rows = (Rows){0};
}

const Strings *context_row_names(const Context *context)
{
    const OvCompilation *latest = context->openvino.latest;
    return latest && context_row_kind(context) == ROWS_OPENVINO ? &latest->names
                                                                : &context->rows.names;
}

void rows_free(Rows *rows)
{
    if (rows->release)
        rows->release(rows->state);
    strings_free(&rows->names);
    *rows = (Rows){0};
}

static void release_counters(void *counters)
{
    openvino_counters_free(counters);
    free(counters);
}

void context_set_counters(Context *context, OvCounters *counters, const char *origin)
{
    OvCounters *kept = xmalloc(sizeof *kept);
    *kept = *counters;
    *counters = (OvCounters){0};
    Rows rows = {ROWS_COUNTERS, .state = kept, .release = release_counters};
    vector_each (layer, &kept->layers)
        strings_add(&rows.names, layer->name);
    context_set_rows(context, &rows, origin);
}

const OvCounters *context_counters(const Context *context)
{
    return context->rows.state;
}
