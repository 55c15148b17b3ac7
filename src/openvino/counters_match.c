// Which layers of two files of counters are the same.
#include "openvino/counters.h"

#include "base/map.h"

#include <string.h>

#define CUT_MARK "..."

// What is left of a name that -pc cut, or else all of it.
static size_t kept_length(const char *name)
{
    const char *mark = strstr(name, CUT_MARK);
    bool is_cut = mark && (!mark[strlen(CUT_MARK)] || mark[strlen(CUT_MARK)] == '#');
    return is_cut ? (size_t)(mark - name) : strlen(name) + 1;
}

// Where one file cuts names shorter than the other, layers that then look alike pair up in order,
// those that ran a kernel among themselves.
static void match_cut_names(const OvCounters *a, const OvCounters *b, long *matches, bool *taken)
{
    size_t length = SIZE_MAX;
    for (int side = 0; side < 2; side++)
        vector_each (layer, &(side ? b : a)->layers)
            if (kept_length(layer->name) <= strlen(layer->name) &&
                kept_length(layer->name) < length)
                length = kept_length(layer->name);
    if (length == SIZE_MAX)
        return;
    Map first = {0};
    size_t *next = xcalloc(b->layers.count + 1, sizeof *next); // positions from 1; 0 ends a list
    for (size_t i = b->layers.count; i-- > 0;) {
        const OvCounter *layer = &b->layers.items[i];
        char *key = xasprintf("%d%.*s", !*layer->kernel, (int)length, layer->name);
        if (!taken[i]) {
            map_get(&first, key, &next[i]);
            map_set(&first, key, i + 1);
        }
        free(key);
    }
    for (size_t i = 0, found; i < a->layers.count; i++) {
        const OvCounter *layer = &a->layers.items[i];
        char *key = xasprintf("%d%.*s", !*layer->kernel, (int)length, layer->name);
        if (matches[i] < 0 && map_get(&first, key, &found) && found) {
            const char *other = b->layers.items[found - 1].name;
            if (kept_length(other) <= strlen(other) ||
                kept_length(layer->name) <= strlen(layer->name)) {
                matches[i] = (long)found - 1;
                map_set(&first, key, next[found - 1]);
            }
        }
        free(key);
    }
    free(next);
    map_free(&first);
}

long *openvino_counters_match(const OvCounters *a, const OvCounters *b)
{
    long *matches = xcalloc(a->layers.count + 1, sizeof *matches);
    bool *taken = xcalloc(b->layers.count + 1, sizeof *taken);
    Map positions = {0};
    for (size_t i = 0; i < b->layers.count; i++)
        map_set(&positions, b->layers.items[i].name, i);
    for (size_t i = 0, found; i < a->layers.count; i++) {
        matches[i] = map_get(&positions, a->layers.items[i].name, &found) ? (long)found : -1;
        if (matches[i] >= 0)
            taken[found] = true;
    }
    match_cut_names(a, b, matches, taken);
    map_free(&positions);
    free(taken);
    return matches;
}
