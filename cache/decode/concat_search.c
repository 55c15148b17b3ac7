#include "cache/decode/concat_search.h"

#include <math.h>

enum { MOST_PARTS = 1 << 18, PART_COST = COST_PER_BIT };
// A part is only worth listing if it will meet several prefixes.
enum { PREFIXES_WORTH = 2 * COST_PER_BIT };

typedef struct {
    VECTOR(TraitValue) values;
    CostedValues choices;
} Parts;

static void add_part(Parts *parts, Features features, int cost)
{
    TraitValue value = {0};
    value.features = features;
    vector_push(&parts->values, value);
    vector_push(&parts->choices, (CostedValue){.cost = cost < MOST_COST ? cost : MOST_COST});
}

// Frees the parts.
static void search_parts(Grid grid, Parts *parts, WantedHashes *wanted)
{
    for (size_t i = 0; i < parts->values.count; i++)
        parts->choices.items[i].value = &parts->values.items[i];
    choices_sort(&parts->choices);
    grid.choices[TRAIT_OUT_FEATURES] = parts->choices;
    grid_search(&grid, wanted);
    vector_free(&parts->values);
    vector_free(&parts->choices);
}

// The first place, the last, and those after a multiple of 8, the rounder the cheaper.
static void add_places(Parts *parts, int64_t count, int64_t total, int cost, int limit)
{
    int64_t room = total - count;
    add_part(parts, (Features){count, 0, room}, cost);
    add_part(parts, (Features){count, room, 0}, cost);
    cost += cost_of_share(fmin(1, 32.0 / (double)room));
    for (int64_t step = 32; step >= 8 && cost <= limit; step /= 2, cost += 2 * COST_PER_BIT)
        for (int64_t before = step; before < room; before += step == 32 ? step : 2 * step)
            add_part(parts, (Features){count, before, room - before}, cost);
}

void parts_search_likely(Grid grid, WantedHashes *wanted)
{
    const CostedValues *outputs = &grid.choices[TRAIT_OUT_FEATURES];
    grid.limit -= PART_COST;
    int limit = grid_slack(&grid) + outputs->items->cost - PREFIXES_WORTH;
    Parts parts = {0};
    vector_each (output, outputs) {
        const Features *part = &output->value->features;
        vector_each (total, &grid.choices[TRAIT_IN_FEATURES]) {
            const Features *whole = &total->value->features;
            int cost = output->cost + total->cost;
            if (cost > limit || features_are_part(part) || parts.values.count > MOST_PARTS)
                break;
            if (!features_are_part(whole) && whole->count > part->count)
                add_places(&parts, part->count, whole->count, cost, limit);
        }
    }
    search_parts(grid, &parts, wanted);
}

void parts_search_all(Grid grid, WantedHashes *wanted)
{
    enum { STEP = 16, MOST_TOTAL = 2560 };
    int64_t count = grid.choices[TRAIT_OUT_FEATURES].items->value->features.count;
    Parts parts = {0};
    for (int64_t before = 0; before < MOST_TOTAL; before += STEP)
        for (int64_t after = 0; before + count + after <= MOST_TOTAL; after += STEP)
            add_part(&parts, (Features){count, before, after}, 0);
    search_parts(grid, &parts, wanted);
}
