#include "context/rows.h"

#include "base/lookalike.h"
#include "base/number.h"
#include "context/openvino.h"

#include <string.h>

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

bool rows_find(const Strings *names, const char *argument, size_t *position, Error *error)
{
    for (*position = 0; *position < names->count; ++*position)
        if (strcmp(names->items[*position], argument) == 0)
            return true;
    int64_t row;
    if (*argument && !argument[strspn(argument, "-0123456789")]) {
        if (!number_parse_integer(argument, 1, (int64_t)names->count, &row, error))
            return error_prefix(error, "no such row");
        *position = (size_t)row - 1;
        return true;
    }
    Names known = names_from_strings("layer", names);
    int found = names_require(&known, argument, error);
    if (found < 0)
        lookalike_blame(argument, error);
    *position = (size_t)found;
    return found >= 0;
}

void rows_free(Rows *rows)
{
    if (rows->release)
        rows->release(rows->state);
    strings_free(&rows->names);
    *rows = (Rows){0};
}
