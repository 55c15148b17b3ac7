// Columns of text that line up.
#pragma once

#include "base/text.h"
#include "base/vector.h"

#include <stdint.h>

typedef struct {
    Strings cells; // row by row, the titles first
    size_t columns;
    uint32_t right_aligned;
    bool titled;
} Table;

// Titles are separated by `|`; a column whose title starts with `>` is aligned right. When all are
// empty, there is no title row.
Table table_new(const char *titles);
// The next cell; rows fill from left to right.
void table_cell(Table *table, const char *format, ...) PRINTF_LIKE(2, 3);
// Appends the table, each line after `indent`, and frees it.
void table_finish(Table *table, const char *indent, Text *text);
