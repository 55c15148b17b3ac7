#include "cache/edit/undo_history.h"

#include "base/file.h"

#include <string.h>

// Past this, the oldest steps are forgotten.
#define MOST_HISTORY_BYTES (512 * MEBIBYTE)

typedef struct UndoStep {
    UndoNote note;
    // Kept until the next step, so that taking back what was just done needs no parsing.
    Cache *before;
    // NULL when the next step began with it, since undoing that one gives it back.
    Cache *after;
    // The text before the step: `middle` between that many bytes from each end of the text after.
    size_t head, tail;
    Text middle;
} UndoStep;

enum { BLOCK = 4096 };

static size_t common_head(const char *a, const char *b, size_t most)
{
    size_t length = 0;
    while (length + BLOCK <= most && memcmp(a + length, b + length, BLOCK) == 0)
        length += BLOCK;
    while (length < most && a[length] == b[length])
        length++;
    return length;
}

static size_t common_tail(const char *a_end, const char *b_end, size_t most)
{
    size_t length = 0;
    while (length + BLOCK <= most &&
           memcmp(a_end - length - BLOCK, b_end - length - BLOCK, BLOCK) == 0)
        length += BLOCK;
    while (length < most && *(a_end - length - 1) == *(b_end - length - 1))
        length++;
    return length;
}

void undo_note_free(UndoNote *note)
{
    free(note->label);
    conflicts_free(&note->conflicts);
}

static void step_free(UndoStep *step)
{
    undo_note_free(&step->note);
    cache_release(step->before);
    cache_release(step->after);
    text_free(&step->middle);
}

static void forget_oldest(UndoHistory *history)
{
    size_t bytes = 0, first = history->count;
    while (first && bytes < MOST_HISTORY_BYTES) {
        const UndoStep *step = &history->items[--first];
        // With its index, a cache takes about three times its text.
        bytes += step->middle.length + (step->after ? 3 * cache_text(step->after)->length : 0);
    }
    for (size_t i = 0; i < first; i++)
        step_free(&history->items[i]);
    history->count -= first;
    memmove(history->items, history->items + first, history->count * sizeof *history->items);
}

void history_push(UndoHistory *history, const Cache *before, const Cache *after, UndoNote note)
{
    UndoStep *last = history->count ? vector_last(history) : NULL;
    if (last) {
        cache_release(last->before);
        last->before = NULL;
    }
    if (last && cache_same_text(last->after, before)) {
        cache_release(last->after);
        last->after = NULL;
    }
    const Text *old = cache_text(before), *new = cache_text(after);
    size_t shorter = old->length < new->length ? old->length : new->length;
    UndoStep step = {note, cache_retain(before), cache_retain(after)};
    step.head = common_head(old->data, new->data, shorter);
    step.tail = common_tail(old->data + old->length, new->data + new->length, shorter - step.head);
    text_append_bytes(&step.middle, old->data + step.head, old->length - step.head - step.tail);
    vector_push(history, step);
    forget_oldest(history);
}

const UndoNote *history_last_note(const UndoHistory *history)
{
    return history->count ? &vector_last(history)->note : NULL;
}

static Cache *rebuild_before(const UndoStep *step)
{
    const Text *new = cache_text(step->after);
    Text old = {0};
    text_append_bytes(&old, new->data, step->head);
    text_append_bytes(&old, step->middle.data, step->middle.length);
    text_append_bytes(&old, new->data + new->length - step->tail, step->tail);
    return cache_from_edited_text(&old);
}

UndoNote history_pop(UndoHistory *history, Cache **before, Cache **after)
{
    UndoStep step = history->items[--history->count];
    *before = step.before ? step.before : rebuild_before(&step);
    *after = step.after;
    text_free(&step.middle);
    if (history->count && !vector_last(history)->after)
        vector_last(history)->after = cache_retain(*before);
    return step.note;
}

void history_free(UndoHistory *history)
{
    vector_each (step, history)
        step_free(step);
    vector_free(history);
}
