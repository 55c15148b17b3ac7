// Searching for outputs that are part of a concatenation.
#include "cache/decode/searches.h"

#include <math.h>

enum { MOST_PARTS = 1 << 18, PART_COST = COST_PER_BIT };
// A part is only worth listing if it will meet several prefixes.
enum { PREFIXES_WORTH = 2 * COST_PER_BIT };

typedef struct {
    VECTOR(TraitValue) values;
    CostedValues choices;
} ConcatParts;

static void add_part(ConcatParts *parts, FeatureRange features, int cost)
{
    TraitValue value = {0};
    value.features = features;
    vector_push(&parts->values, value);
    vector_push(&parts->choices, (CostedValue){.cost = cost < MOST_COST ? cost : MOST_COST});
}

// Frees the parts.
static void search_parts(Grid grid, ConcatParts *parts, WantedHashes *wanted)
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
static void add_places(ConcatParts *parts, int64_t count, int64_t total, int cost, int limit)
{
    int64_t room = total - count;
    add_part(parts, (FeatureRange){count, 0, room}, cost);
    add_part(parts, (FeatureRange){count, room, 0}, cost);
    cost += cost_of_share(fmin(1, 32.0 / (double)room));
    for (int64_t step = 32; step >= 8 && cost <= limit; step /= 2, cost += 2 * COST_PER_BIT)
        for (int64_t before = step; before < room; before += step == 32 ? step : 2 * step)
            add_part(parts, (FeatureRange){count, before, room - before}, cost);
}

void concat_search_likely(Grid grid, WantedHashes *wanted)
{
    const CostedValues *outputs = &grid.choices[TRAIT_OUT_FEATURES];
    grid.limit -= PART_COST;
    int limit = grid_slack(&grid) + outputs->items->cost - PREFIXES_WORTH;
    ConcatParts parts = {0};
    vector_each (output, outputs) {
        const FeatureRange *part = &output->value->features;
        vector_each (total, &grid.choices[TRAIT_IN_FEATURES]) {
            const FeatureRange *whole = &total->value->features;
            int cost = output->cost + total->cost;
            if (cost > limit || features_are_part(part) || parts.values.count > MOST_PARTS)
                break;
            if (!features_are_part(whole) && whole->count > part->count)
                add_places(&parts, part->count, whole->count, cost, limit);
        }
    }
    search_parts(grid, &parts, wanted);
}

void concat_search_all(Grid grid, WantedHashes *wanted)
{
    enum { STEP = 16, MOST_TOTAL = 2560 };
    int64_t count = grid.choices[TRAIT_OUT_FEATURES].items->value->features.count;
    ConcatParts parts = {0};
    for (int64_t before = 0; before < MOST_TOTAL; before += STEP)
        for (int64_t after = 0; before + count + after <= MOST_TOTAL; after += STEP)
            add_part(&parts, (FeatureRange){count, before, after}, 0);
    search_parts(grid, &parts, wanted);
}
