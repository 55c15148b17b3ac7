#include "ui/tui/terminal/input.h"

#include <stdio.h>
#include <string.h>

enum { ESCAPE = 0x1b, DELETE = 0x7f, PROSE_DISTINCT_CHARACTERS = 4 };

static const struct {
    const char *name;
    const char *bytes;     // for readline
    const char *sequences; // what follows the escape byte, between spaces
} special_keys[] = {
    {"Up", "\033[A", " [A OA "},
    {"Down", "\033[B", " [B OB "},
    {"Right", "\033[C", " [C OC "},
    {"Left", "\033[D", " [D OD "},
    {"Ctrl-Right", "\033f", " [1;5C [1;3C Oc "},
    {"Ctrl-Left", "\033b", " [1;5D [1;3D Od "},
    {"Home", "\033[H", " [H OH [1~ [7~ "},
    {"End", "\033[F", " [F OF [4~ [8~ "},
    {"PgUp", "", " [5~ "},
    {"PgDn", "", " [6~ "},
    {"Delete", "\004", " [3~ "},
    {"Shift-Tab", "", " [Z "},
    {"Enter", "\n", " OM "},
    {"F1", "", " OP [11~ [[A "},
};

static bool is_control(char byte)
{
    return (unsigned char)byte < ' ' || byte == DELETE;
}

static Key plain_key(char byte)
{
    Key key = {.bytes = {byte}};
    const char *name = byte == '\r' || byte == '\n'     ? "Enter"
                       : byte == DELETE || byte == '\b' ? "Backspace"
                       : byte == '\t'                   ? "Tab"
                       : byte == ' '                    ? "Space"
                       : byte == ESCAPE                 ? "Esc"
                                                        : NULL;
    if (name)
        snprintf(key.name, sizeof key.name, "%s", name);
    else if (is_control(byte))
        snprintf(key.name, sizeof key.name, "Ctrl-%c", byte + 'a' - 1);
    else if ((unsigned char)byte < DELETE)
        key.name[0] = byte;
    return key;
}

// Of the control characters only a line break is kept, as \n.
static void add_pasted(char byte, Keys *keys)
{
    byte = byte == '\r' ? '\n' : byte == '\t' ? ' ' : byte;
    if (byte == '\n' || !is_control(byte))
        vector_push(keys, (Key){.bytes = {byte}, .pasted = true});
}

static void add_mouse(long button, long column, long row, Keys *keys)
{
    const char *name = button == 0    ? "Click"
                       : button == 64 ? "WheelUp"
                       : button == 65 ? "WheelDown"
                                      : NULL;
    if (!name || column < 1 || row < 1 || column > 9999 || row > 9999)
        return;
    Key key = {.x = (int)column - 1, .y = (int)row - 1};
    snprintf(key.name, sizeof key.name, "%s", name);
    vector_push(keys, key);
}

// "BUTTON;COLUMN;ROWM" is a press.
static void add_mouse_report(const char *report, Keys *keys)
{
    long numbers[3];
    for (int i = 0; i < 3; i++) {
        char *end;
        numbers[i] = strtol(report, &end, 10);
        if (end == report || *end != ";;M"[i])
            return;
        report = end + 1;
    }
    add_mouse(numbers[0], numbers[1], numbers[2], keys);
}

static void add_special(const char *sequence, Keys *keys)
{
    SCOPED char *wanted = xasprintf(" %s ", sequence);
    for (size_t i = 0; i < COUNT_OF(special_keys) && !strchr(sequence, ' '); i++) {
        if (!strstr(special_keys[i].sequences, wanted))
            continue;
        Key key = {0};
        snprintf(key.name, sizeof key.name, "%s", special_keys[i].name);
        snprintf(key.bytes, sizeof key.bytes, "%s", special_keys[i].bytes);
        vector_push(keys, key);
    }
}

// `sequence` is what follows the escape byte.
static void add_sequence(KeyDecoder *input, const char *sequence, Keys *keys)
{
    const unsigned char *bytes = (const unsigned char *)sequence;
    if (strcmp(sequence, "[200~") == 0 || strcmp(sequence, "[201~") == 0)
        input->pasting = sequence[3] == '0';
    else if (input->pasting)
        return;
    else if (text_starts_with(sequence, "[<"))
        add_mouse_report(sequence + 2, keys);
    else if (text_starts_with(sequence, "[M"))
        add_mouse(bytes[2] - ' ', bytes[3] - ' ', bytes[4] - ' ', keys);
    else if (!sequence[1])
        vector_push(keys, (Key){.bytes = {ESCAPE, sequence[0]}}); // Alt, for readline
    else
        add_special(sequence, keys);
}

static bool opens_string(char byte)
{
    return strchr("]PX^_", byte) != NULL;
}

// By the forms of ECMA-48, with the old mouse report and the Linux console's function keys.
static bool is_complete(const char *sequence, size_t length)
{
    char last = sequence[length - 1];
    if (opens_string(sequence[0]))
        return length > 1 && (last == '\a' || (last == '\\' && sequence[length - 2] == ESCAPE));
    if (text_starts_with(sequence, "[M"))
        return length == 5;
    if (text_starts_with(sequence, "[["))
        return length == 3;
    if (strchr("[ON", sequence[0]))
        return length > 1 && last >= '@';
    return length == 2 || !strchr("()*+#%", sequence[0]);
}

static void take_byte(KeyDecoder *input, char byte, Keys *keys)
{
    Text *unfinished = &input->unfinished;
    bool in_string = unfinished->length > 1 && opens_string(unfinished->data[1]);
    if (byte == ESCAPE && (!in_string || input->pasting)) {
        if (unfinished->length == 1 && !input->pasting)
            vector_push(keys, plain_key(ESCAPE));
        text_clear(unfinished);
        text_append(unfinished, "\033");
    } else if (unfinished->length) {
        text_append_bytes(unfinished, &byte, 1);
        if (is_complete(unfinished->data + 1, unfinished->length - 1)) {
            add_sequence(input, unfinished->data + 1, keys);
            text_clear(unfinished);
        }
    } else if (input->pasting) {
        add_pasted(byte, keys);
    } else {
        vector_push(keys, plain_key(byte));
    }
}

void input_decode(KeyDecoder *input, const char *bytes, size_t length, Keys *keys)
{
    // A key with Alt arrives in one piece, so this is Esc and then a quick finger.
    if (length && input->unfinished.length == 1 && !input->pasting &&
        is_complete((char[]){bytes[0], '\0'}, 1))
        input_flush(input, keys);
    for (size_t i = 0; i < length; i++)
        if (bytes[i])
            take_byte(input, bytes[i], keys);
}

double input_timeout(const KeyDecoder *input)
{
    if (input->pasting)
        return 3;
    return input->unfinished.length == 0 ? -1 : input->unfinished.length == 1 ? 0.03 : 1;
}

void input_flush(KeyDecoder *input, Keys *keys)
{
    if (input->unfinished.length == 1 && !input->pasting)
        vector_push(keys, plain_key(ESCAPE));
    text_clear(&input->unfinished);
    input->pasting = false;
}

void input_free(KeyDecoder *input)
{
    text_free(&input->unfinished);
}

// A held key repeats one character, and typing ahead reaches a `:` or a `/` after a few.
bool input_looks_pasted(const Key *keys, size_t count)
{
    char seen[PROSE_DISTINCT_CHARACTERS + 1] = "";
    size_t distinct = 0;
    for (size_t i = 0; i < count && distinct < PROSE_DISTINCT_CHARACTERS; i++) {
        char byte = keys[i].bytes[0];
        if (is_control(byte) || byte == ':' || byte == '/')
            break;
        if (!strchr(seen, byte))
            seen[distinct++] = byte;
    }
    return distinct == PROSE_DISTINCT_CHARACTERS;
}
