// Turns the terminal's bytes into keys. curses would hand over an escape sequence that it doesn't
// know letter by letter, and each letter is an action here, so we read the sequences ourselves.
#pragma once

#include "base/text.h"
#include "base/vector.h"

typedef struct {
    char name[16]; // "j", "Down", "Ctrl-d", "Click", "WheelUp"; "" for text that no binding names
    char bytes[8]; // what readline expects for it
    bool pasted;
    int x, y;        // of the mouse, from 0
    size_t together; // how many arrived at once, from this one on; keys_handle sets it
} Key;

typedef VECTOR(Key) Keys;

// A zeroed one is ready.
typedef struct {
    Text unfinished; // the start of an escape sequence
    bool pasting;
} KeyDecoder;

void input_decode(KeyDecoder *input, const char *bytes, size_t length, Keys *keys);
// The seconds of silence after which to call input_flush; negative when nothing is unfinished.
double input_timeout(const KeyDecoder *input);
// A lone escape byte becomes the Esc key; anything else unfinished is dropped.
void input_flush(KeyDecoder *input, Keys *keys);
void input_free(KeyDecoder *input);

// Whether keys that arrived at once start with words: a paste that the terminal didn't mark.
bool input_looks_pasted(const Key *keys, size_t count);
