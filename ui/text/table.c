#include "ui/text/table.h"

#include "ui/text/display.h"

Table table_new(const char *titles)
{
    Table table = {0};
    SCOPED_STRINGS Strings parts = strings_split(titles, "|");
    vector_each (part, &parts) {
        bool right = **part == '>';
        table.right_aligned |= (uint32_t)right << table.columns++;
        table.titled |= (*part)[right] != '\0';
        strings_add(&table.cells, *part + right);
    }
    return table;
}

void table_cell(Table *table, const char *format, ...)
{
    SCOPED Text raw = {0};
    text_printf_arguments(&raw, format);
    vector_push(&table->cells, display_escaped(text_view(&raw)));
}

void table_finish(Table *table, const char *indent, Text *text)
{
    SCOPED size_t *widths = xcalloc(table->columns, sizeof *widths);
    for (size_t i = 0; i < table->cells.count; i++) {
        size_t width = display_width(table->cells.items[i]);
        if (width > widths[i % table->columns])
            widths[i % table->columns] = width;
    }
    for (size_t i = table->titled ? 0 : table->columns; i < table->cells.count; i++) {
        size_t column = i % table->columns;
        const char *cell = table->cells.items[i];
        int gap = (int)(widths[column] - display_width(cell));
        bool right = table->right_aligned >> column & 1;
        if (column == 0)
            text_append(text, indent);
        if (widths[column])
            text_printf(text, "%*s%s%*s  ", right ? gap : 0, "", cell, right ? 0 : gap, "");
        if (column + 1 == table->columns || i + 1 == table->cells.count) {
            while (text->length && text->data[text->length - 1] == ' ')
                text->length--;
            text_append(text, "\n");
        }
    }
    strings_free(&table->cells);
}
