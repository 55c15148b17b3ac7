#include "cache/decode/prefixes.h"

#include "base/hash.h"

#include <string.h>

// A form and an activation, and the hash of the text up to the input's dimensions.
typedef struct {
    const CostedValue *form;
    const TraitValue *activation;
    int cost;
} Opening;

enum { MOST_OPENINGS = HASH_STEP_CLASSES, MOST_PREFIXES = 1 << 19 };

typedef struct {
    Opening items[MOST_OPENINGS];
    uint64_t states[MOST_OPENINGS];
    size_t count;
} Openings;

static Layout order_of(Layout layout)
{
    return layout == LAYOUT_FSV16 ? LAYOUT_BFYX : layout;
}

static bool same_pair(Pair a, Pair b)
{
    return a.y == b.y && a.x == b.x;
}

static void add_frame(PrefixGroups *frames, PrefixGroup fresh)
{
    vector_each (frame, frames)
        if (frame->layout == fresh.layout && frame->out_layout == fresh.out_layout &&
            same_pair(frame->out_size, fresh.out_size))
            return;
    vector_push(frames, fresh);
}

PrefixGroups frames_of(const Grid *grid, int slack)
{
    const CostedValues *forms = &grid->choices[TRAIT_FORM], *windows = &grid->choices[TRAIT_WINDOW];
    Pair size = grid->choices[TRAIT_SIZE].items->value->size;
    PrefixGroups frames = {0};
    vector_each (form, forms) {
        const Form *value = &form->value->form;
        if (layout_rank(value->layout) == 2 && !same_pair(size, (Pair){1, 1}))
            continue;
        vector_each (window, windows) {
            PrefixGroup frame = {order_of(value->layout), order_of(value->out_layout),
                                 traits_output_size(size, &window->value->filter.window), 0,
                                 form->cost - forms->items->cost + window->cost -
                                     windows->items->cost};
            if (frame.extra_cost > slack)
                break;
            if (frame.out_size.y && frame.out_size.x)
                add_frame(&frames, frame);
        }
    }
    return frames;
}

static void add_opening(Openings *openings, const CostedValue *form, const CostedValue *activation)
{
    ShortText short_text;
    short_text.length = 0;
    short_text_add_form(&short_text, form->value->form.type, form->value->form.layout);
    openings->states[openings->count] = hash_bytes(
        hash_step_apply(activation->hash_step, HASH_START), short_text.bytes, short_text.length);
    openings->items[openings->count++] =
        (Opening){form, activation->value, form->cost + activation->cost};
}

// The cheapest first.
static void find_openings(const Grid *grid, const PrefixGroup *frame, int limit, Openings *openings)
{
    const CostedValues *activations = &grid->choices[TRAIT_ACTIVATION];
    const CostedValue *forms[MOST_OPENINGS];
    size_t next[MOST_OPENINGS], count = 0;
    vector_each (form, &grid->choices[TRAIT_FORM]) {
        if (count < MOST_OPENINGS && order_of(form->value->form.layout) == frame->layout &&
            order_of(form->value->form.out_layout) == frame->out_layout) {
            next[count] = 0;
            forms[count++] = form;
        }
    }
    while (openings->count < MOST_OPENINGS) {
        size_t best = count;
        int least = limit + 1;
        for (size_t i = 0; i < count; i++) {
            if (next[i] < activations->count &&
                forms[i]->cost + activations->items[next[i]].cost < least) {
                least = forms[i]->cost + activations->items[next[i]].cost;
                best = i;
            }
        }
        if (best == count)
            return;
        add_opening(openings, forms[best], &activations->items[next[best]++]);
    }
}

// The padding after isn't in the text, so windows that give one output size may be the same.
static bool repeats_window(const CostedValues *earlier, const CostedValue *window)
{
    vector_each (other, earlier)
        if (other->hash_step->offsets[0] == window->hash_step->offsets[0] &&
            memcmp(&other->value->filter.margin, &window->value->filter.margin, sizeof(Margin)) ==
                0)
            return true;
    return false;
}

static CostedValues find_windows(const Grid *grid, const PrefixGroup *frame, int limit)
{
    Pair size = grid->choices[TRAIT_SIZE].items->value->size;
    CostedValues windows = {0};
    vector_each (window, &grid->choices[TRAIT_WINDOW]) {
        if (window->cost > limit)
            break;
        if (same_pair(traits_output_size(size, &window->value->filter.window), frame->out_size) &&
            !repeats_window(&windows, window))
            vector_push(&windows, *window);
    }
    return windows;
}

typedef struct {
    const Grid *grid;
    const PrefixGroup *frame;
    int limit;
    Openings openings;
    Prefixes *prefixes;
    uint32_t places[MOST_COST + 1]; // at first how many have each cost, then where the next goes
} Making;

static size_t openings_within(const Openings *openings, int limit)
{
    size_t count = 0;
    while (count < openings->count && openings->items[count].cost <= limit)
        count++;
    return count;
}

static void count_input(Making *making, const CostedValue *window, const CostedValue *features,
                        size_t count)
{
    for (size_t i = 0; i < count; i++)
        making->places[window->cost + features->cost + making->openings.items[i].cost]++;
}

static void hash_input(Making *making, const CostedValue *window, const CostedValue *features,
                       size_t count)
{
    Tensor input = traits_tensor(
        making->frame->layout, making->frame->batch, features->value->features,
        making->grid->choices[TRAIT_SIZE].items->value->size, window->value->filter.margin);
    ShortText short_text;
    short_text.length = 0;
    short_text_add_dimensions(&short_text, &input);
    uint64_t states[MOST_OPENINGS];
    hash_step_advance(making->openings.states, states, count, short_text.bytes, short_text.length);
    Prefixes *prefixes = making->prefixes;
    for (size_t i = 0; i < count; i++) {
        const Opening *opening = &making->openings.items[i];
        size_t place = making->places[window->cost + features->cost + opening->cost]++;
        prefixes->states[place] = hash_step_apply(opening->form->hash_step, states[i]);
        prefixes->windows[place] = window->hash_step;
        prefixes->items[place] =
            (Prefix){opening->form->value, opening->activation, features->value, window->value};
    }
}

static void visit_inputs(Making *making, const CostedValues *windows,
                         void (*visit)(Making *, const CostedValue *, const CostedValue *, size_t))
{
    vector_each (window, windows) {
        vector_each (features, &making->grid->choices[TRAIT_IN_FEATURES]) {
            size_t count =
                openings_within(&making->openings, making->limit - window->cost - features->cost);
            if (!count)
                break;
            visit(making, window, features, count);
        }
    }
}

Prefixes prefixes_make(const Grid *grid, const PrefixGroup *frame, int limit)
{
    Prefixes prefixes = {0};
    Making making = {grid, frame, limit < MOST_COST ? limit : MOST_COST, .prefixes = &prefixes};
    int spare = making.limit - grid->choices[TRAIT_IN_FEATURES].items->cost;
    find_openings(grid, frame, spare - grid->choices[TRAIT_WINDOW].items->cost, &making.openings);
    if (!making.openings.count)
        return prefixes;
    CostedValues windows = find_windows(grid, frame, spare - making.openings.items->cost);
    visit_inputs(&making, &windows, count_input);
    // A long search must not run out of memory, so the dearest are left out.
    for (int cost = 0; cost <= MOST_COST; cost++) {
        uint32_t count = making.places[cost];
        if (cost <= making.limit && prefixes.count + count > MOST_PREFIXES)
            making.limit = cost - 1;
        making.places[cost] = (uint32_t)prefixes.count;
        prefixes.count += cost <= making.limit ? count : 0;
        prefixes.within[cost] = (uint32_t)prefixes.count;
    }
    prefixes.states = xcalloc(prefixes.count + HASH_STEP_LANES, sizeof *prefixes.states);
    prefixes.windows = xreallocarray(NULL, prefixes.count + 1, sizeof *prefixes.windows);
    prefixes.items = xreallocarray(NULL, prefixes.count + 1, sizeof *prefixes.items);
    visit_inputs(&making, &windows, hash_input);
    vector_free(&windows);
    return prefixes;
}

void prefixes_free(Prefixes *prefixes)
{
    free(prefixes->states);
    free(prefixes->windows);
    free(prefixes->items);
}
