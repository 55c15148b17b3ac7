#include "cache/decode/searches.h"

#include "base/hash.h"

#include <string.h>

// A form and an activation, and the hash of the text up to the input's dimensions.
typedef struct {
    const CostedValue *form;
    const TraitValue *activation;
    int cost;
} LeadIn;

enum { MOST_OPENINGS = HASH_STEP_CLASSES, MOST_PREFIXES = 1 << 19 };

typedef struct {
    LeadIn items[MOST_OPENINGS];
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

static void add_group(PrefixGroups *groups, PrefixGroup fresh)
{
    vector_each (group, groups)
        if (group->layout == fresh.layout && group->out_layout == fresh.out_layout &&
            same_pair(group->out_size, fresh.out_size))
            return;
    vector_push(groups, fresh);
}

PrefixGroups prefix_groups_of(const Grid *grid, int slack)
{
    const CostedValues *forms = &grid->choices[TRAIT_FORM], *windows = &grid->choices[TRAIT_WINDOW];
    Pair size = grid->choices[TRAIT_SIZE].items->value->size;
    PrefixGroups groups = {0};
    vector_each (form, forms) {
        const TensorForm *value = &form->value->form;
        if (layout_rank(value->layout) == 2 && !same_pair(size, (Pair){1, 1}))
            continue;
        vector_each (window, windows) {
            PrefixGroup group = {order_of(value->layout), order_of(value->out_layout),
                                 traits_output_size(size, &window->value->filter.window), 0,
                                 form->cost - forms->items->cost + window->cost -
                                     windows->items->cost};
            if (group.extra_cost > slack)
                break;
            if (group.out_size.y && group.out_size.x)
                add_group(&groups, group);
        }
    }
    return groups;
}

static void add_lead_in(Openings *openings, const CostedValue *form, const CostedValue *activation)
{
    ShortText buffer;
    buffer.length = 0;
    short_text_add_form(&buffer, form->value->form.type, form->value->form.layout);
    openings->states[openings->count] =
        hash_bytes(hash_step_apply(activation->hash_step, HASH_START), buffer.bytes, buffer.length);
    openings->items[openings->count++] =
        (LeadIn){form, activation->value, form->cost + activation->cost};
}

// The cheapest first.
static void find_openings(const Grid *grid, const PrefixGroup *group, int limit, Openings *openings)
{
    const CostedValues *activations = &grid->choices[TRAIT_ACTIVATION];
    const CostedValue *forms[MOST_OPENINGS];
    size_t next[MOST_OPENINGS], count = 0;
    vector_each (form, &grid->choices[TRAIT_FORM]) {
        if (count < MOST_OPENINGS && order_of(form->value->form.layout) == group->layout &&
            order_of(form->value->form.out_layout) == group->out_layout) {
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
        add_lead_in(openings, forms[best], &activations->items[next[best]++]);
    }
}

// The padding after isn't in the text, so windows that give one output size may be the same.
static bool repeats_window(const CostedValues *earlier, const CostedValue *window)
{
    vector_each (other, earlier)
        if (other->hash_step->offsets[0] == window->hash_step->offsets[0] &&
            memcmp(&other->value->filter.margin, &window->value->filter.margin,
                   sizeof(BufferPadding)) == 0)
            return true;
    return false;
}

static CostedValues find_windows(const Grid *grid, const PrefixGroup *group, int limit)
{
    Pair size = grid->choices[TRAIT_SIZE].items->value->size;
    CostedValues windows = {0};
    vector_each (window, &grid->choices[TRAIT_WINDOW]) {
        if (window->cost > limit)
            break;
        if (same_pair(traits_output_size(size, &window->value->filter.window), group->out_size) &&
            !repeats_window(&windows, window))
            vector_push(&windows, *window);
    }
    return windows;
}

typedef struct {
    const Grid *grid;
    const PrefixGroup *group;
    int limit;
    Openings openings;
    Prefixes *prefixes;
    uint32_t places[MOST_COST + 1]; // at first how many have each cost, then where the next goes
} PrefixBuilder;

static size_t openings_within(const Openings *openings, int limit)
{
    size_t count = 0;
    while (count < openings->count && openings->items[count].cost <= limit)
        count++;
    return count;
}

static void count_input(PrefixBuilder *builder, const CostedValue *window,
                        const CostedValue *features, size_t count)
{
    for (size_t i = 0; i < count; i++)
        builder->places[window->cost + features->cost + builder->openings.items[i].cost]++;
}

static void hash_input(PrefixBuilder *builder, const CostedValue *window,
                       const CostedValue *features, size_t count)
{
    Tensor input = traits_tensor(
        builder->group->layout, builder->group->batch, features->value->features,
        builder->grid->choices[TRAIT_SIZE].items->value->size, window->value->filter.margin);
    ShortText buffer;
    buffer.length = 0;
    short_text_add_dimensions(&buffer, &input);
    uint64_t states[MOST_OPENINGS];
    hash_step_advance(builder->openings.states, states, count, buffer.bytes, buffer.length);
    Prefixes *prefixes = builder->prefixes;
    for (size_t i = 0; i < count; i++) {
        const LeadIn *lead_in = &builder->openings.items[i];
        size_t place = builder->places[window->cost + features->cost + lead_in->cost]++;
        prefixes->states[place] = hash_step_apply(lead_in->form->hash_step, states[i]);
        prefixes->windows[place] = window->hash_step;
        prefixes->items[place] =
            (Prefix){lead_in->form->value, lead_in->activation, features->value, window->value};
    }
}

static void visit_inputs(PrefixBuilder *builder, const CostedValues *windows,
                         void (*visit)(PrefixBuilder *, const CostedValue *, const CostedValue *,
                                       size_t))
{
    vector_each (window, windows) {
        vector_each (features, &builder->grid->choices[TRAIT_IN_FEATURES]) {
            size_t count =
                openings_within(&builder->openings, builder->limit - window->cost - features->cost);
            if (!count)
                break;
            visit(builder, window, features, count);
        }
    }
}

Prefixes prefixes_make(const Grid *grid, const PrefixGroup *group, int limit)
{
    Prefixes prefixes = {0};
    PrefixBuilder builder = {grid, group, limit < MOST_COST ? limit : MOST_COST,
                             .prefixes = &prefixes};
    int spare = builder.limit - grid->choices[TRAIT_IN_FEATURES].items->cost;
    find_openings(grid, group, spare - grid->choices[TRAIT_WINDOW].items->cost, &builder.openings);
    if (!builder.openings.count)
        return prefixes;
    SCOPED CostedValues windows = find_windows(grid, group, spare - builder.openings.items->cost);
    visit_inputs(&builder, &windows, count_input);
    // A long search must not run out of memory, so the costliest are left out.
    for (int cost = 0; cost <= MOST_COST; cost++) {
        uint32_t count = builder.places[cost];
        if (cost <= builder.limit && prefixes.count + count > MOST_PREFIXES)
            builder.limit = cost - 1;
        builder.places[cost] = (uint32_t)prefixes.count;
        prefixes.count += cost <= builder.limit ? count : 0;
        prefixes.within[cost] = (uint32_t)prefixes.count;
    }
    prefixes.states = xcalloc(prefixes.count + HASH_STEP_LANES, sizeof *prefixes.states);
    prefixes.windows = xreallocarray(NULL, prefixes.count + 1, sizeof *prefixes.windows);
    prefixes.items = xreallocarray(NULL, prefixes.count + 1, sizeof *prefixes.items);
    visit_inputs(&builder, &windows, hash_input);
    return prefixes;
}

void prefixes_free(Prefixes *prefixes)
{
    free(prefixes->states);
    free(prefixes->windows);
    free(prefixes->items);
}
