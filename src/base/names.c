#include "base/names.h"

#include <ctype.h>
#include <string.h>

enum { LONGEST_COMPARED = 80, MOST_LISTED = 32 };

Names names_from_strings(const char *what, const Strings *strings)
{
    return (Names){what, (const char *const *)strings->items, strings->count};
}

int names_find(const Names *names, const char *word)
{
    int found = -1;
    for (size_t i = 0; i < names->count; i++) {
        if (strcasecmp(names->names[i], word) != 0)
            continue;
        if (strcmp(names->names[i], word) == 0)
            return (int)i;
        found = found < 0 ? (int)i : found;
    }
    return found;
}

static bool same_letter(char a, char b)
{
    return tolower((unsigned char)a) == tolower((unsigned char)b);
}

static size_t smaller(size_t a, size_t b)
{
    return a < b ? a : b;
}

// Insertions, deletions, substitutions and swaps of neighbours.
static size_t edit_distance(const char *a, const char *b)
{
    size_t rows = strnlen(a, LONGEST_COMPARED), columns = strnlen(b, LONGEST_COMPARED);
    size_t cost[LONGEST_COMPARED + 1][LONGEST_COMPARED + 1];
    for (size_t i = 0; i <= rows; i++) {
        for (size_t j = 0; j <= columns; j++) {
            size_t best = i + j;
            if (i && j) {
                best = smaller(cost[i - 1][j], cost[i][j - 1]) + 1;
                best = smaller(best, cost[i - 1][j - 1] + !same_letter(a[i - 1], b[j - 1]));
            }
            if (i > 1 && j > 1 && same_letter(a[i - 1], b[j - 2]) &&
                same_letter(a[i - 2], b[j - 1]))
                best = smaller(best, cost[i - 2][j - 2] + 1);
            cost[i][j] = best;
        }
    }
    return cost[rows][columns];
}

const char *names_nearest(const Names *names, const char *word)
{
    const char *nearest = NULL;
    size_t word_length = strlen(word), best = word_length / 3 + 2;
    for (size_t i = 0; i < names->count; i++) {
        size_t length = strlen(names->names[i]);
        // The lengths alone rule out most names.
        if (length >= word_length + best || word_length >= length + best)
            continue;
        size_t distance = edit_distance(word, names->names[i]);
        if (distance < best && distance < length) {
            best = distance;
            nearest = names->names[i];
        }
    }
    for (size_t i = 0; i < names->count && !nearest && word_length >= 3; i++)
        if (strcasestr(names->names[i], word))
            nearest = names->names[i];
    return nearest;
}

int names_require(const Names *names, const char *word, Error *error)
{
    int position = names_find(names, word);
    if (position >= 0)
        return position;
    SCOPED Text message = {0};
    text_printf(&message, "unknown %s '%.200s'", names->what, word);
    const char *nearest = names_nearest(names, word);
    if (nearest)
        text_printf(&message, "; did you mean '%s'?", nearest);
    if (names->count && names->count <= MOST_LISTED) {
        text_append(&message, " (valid: ");
        names_append_set(names, UINT64_MAX, &message);
        text_append(&message, ")");
    }
    error_set(error, ERROR_INPUT, "%s", text_view(&message));
    return -1;
}

void names_append_set(const Names *names, uint64_t set, Text *text)
{
    size_t start = text->length;
    for (size_t i = 0; i < names->count && i < 64; i++)
        if (set >> i & 1)
            text_printf(text, "%s%s", text->length > start ? ", " : "", names->names[i]);
    if (text->length == start)
        text_append(text, "none");
}
