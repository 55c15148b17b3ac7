// A list to pick from, over the current view. Picking runs a command, or opens another list.
#pragma once

#include "ui/tui/explorer.h"

enum { PICK_COLUMNS = 4 };

typedef struct Picker Picker;

typedef struct {
    const char *mark;                // SYMBOL_CHOSEN, SYMBOL_YES, ...; may be NULL
    const char *cells[PICK_COLUMNS]; // the rest are NULL
    const char *command;             // NULL for a row that can't be picked
    const char *details;             // may be NULL
    // Unless NULL, the command fills another list of this type, and Esc there comes back.
    const struct PickerType *opens;
    bool is_current; // the cursor starts on it
} PickItem;

typedef struct PickerType {
    Column columns[PICK_COLUMNS + 2]; // the mark's first
    const char *empty;                // said when there are no items
    // The command whose result it lists, and what adds the items. Both may be NULL.
    const char *command;
    void (*fill)(Picker *picker, const cJSON *data);
} PickerType;

// With a `line`, it runs that, and is filled from the result. Otherwise the caller adds the items.
Picker *picker_open(Explorer *explorer, const PickerType *type, const char *title,
                    const char *line);
// Copies the item's text.
void picker_add(Picker *picker, PickItem item);
void picker_set_title(Picker *picker, const char *format, ...) PRINTF_LIKE(2, 3);
