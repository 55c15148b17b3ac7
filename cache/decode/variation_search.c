// Searching around a layer that has been seen.

#include "cache/decode/searches.h"

enum {
    FORM_LIMIT = 11 * COST_PER_BIT,
    ODD_BATCH_COST = 9 * COST_PER_BIT,
    FEATURES_TRIED = 1200,
    SIZES_TRIED = 250
};

// The seen layer's own value at no cost, and then the others, `discount` cheaper than they are.
static CostedValues choices_around(const TraitValueModel *trait, uint32_t position, int discount,
                                   int limit)
{
    const WeightedValue *own = &trait->values.items[position];
    CostedValues choices = {0};
    vector_push(&choices, (CostedValue){&own->value, own->hash_step});
    vector_each (other, &trait->choices) {
        int cost = other->cost > discount ? other->cost - discount : 1;
        if (cost > limit)
            break;
        if (other->value != &own->value)
            vector_push(&choices, (CostedValue){other->value, other->hash_step, cost});
    }
    return choices;
}

static Grid grid_around(const ValueModel *model, const SeenLayer *seen, int limit)
{
    static const int discounts[TRAIT_COUNT] = {
        [TRAIT_SIZE] = -MOST_COST,          [TRAIT_BATCH] = 2 * COST_PER_BIT,
        [TRAIT_WINDOW] = -2 * COST_PER_BIT, [TRAIT_IN_FEATURES] = -MOST_COST,
        [TRAIT_OUT_FEATURES] = -MOST_COST,
    };
    Grid grid = {model->kind, .limit = limit};
    for (Trait trait = 0; trait < TRAIT_COUNT; trait++)
        grid.choices[trait] =
            choices_around(&model->traits[trait], seen->values[trait], discounts[trait], limit);
    // Whole networks are tuned in some odd batch, of which no layer may have been seen yet.
    CostedValues *batches = &grid.choices[TRAIT_BATCH];
    const CostedValues *all = &model->traits[TRAIT_BATCH].choices;
    for (size_t i = batches->count; limit > ODD_BATCH_COST && i < all->count; i++)
        vector_push(batches, all->items[i]);
    vector_each (batch, batches)
        batch->cost = batch->cost < ODD_BATCH_COST ? batch->cost : ODD_BATCH_COST;
    if (model->kind == KIND_CONV &&
        grid.choices[TRAIT_IN_FEATURES].items->value->features.count ==
            grid.choices[TRAIT_OUT_FEATURES].items->value->features.count)
        choices_add_old_biases(&grid.choices[TRAIT_BIAS]);
    return grid;
}

// The trait's likeliest values, at no cost.
static void allow_likeliest(Grid *grid, const ValueModel *model, Trait trait, size_t count)
{
    const CostedValues *all = &model->traits[trait].choices;
    grid->choices[trait].count = 0;
    for (size_t i = 0; i < count && i < all->count; i++)
        vector_push(&grid->choices[trait], (CostedValue){all->items[i].value});
}

void variation_search(const ValueModel *model, const SeenLayer *seen, Variation variation,
                      WantedHashes *wanted)
{
    Grid grid = grid_around(model, seen, variation == VARY_FORM ? FORM_LIMIT : 0);
    if (variation == VARY_INPUT)
        allow_likeliest(&grid, model, TRAIT_IN_FEATURES, FEATURES_TRIED);
    if (variation == VARY_OUTPUT)
        allow_likeliest(&grid, model, TRAIT_OUT_FEATURES, FEATURES_TRIED);
    if (variation == VARY_SIZE)
        allow_likeliest(&grid, model, TRAIT_SIZE, SIZES_TRIED);
    if (variation == VARY_PLACE)
        concat_search_all(grid, wanted);
    else
        grid_search(&grid, wanted);
    for (Trait trait = 0; trait < TRAIT_COUNT; trait++)
        vector_free(&grid.choices[trait]);
}

// The form isn't in the name, since varying it finds a network's other forms.
char *variation_name(const ValueModel *model, const SeenLayer *seen, Variation variation)
{
    const uint32_t *values = seen->values;
    uint32_t output = values[TRAIT_OUT_FEATURES];
    const FeatureRange *features =
        &model->traits[TRAIT_OUT_FEATURES].values.items[output].value.features;
    if (variation == VARY_PLACE && !features_are_part(features))
        return NULL;
    if (variation == VARY_PLACE)
        output = (uint32_t)features->count;
    return xasprintf("%d %x %x %x %x", variation, values[TRAIT_WINDOW],
                     variation == VARY_SIZE ? 0 : values[TRAIT_SIZE],
                     variation == VARY_INPUT ? 0 : values[TRAIT_IN_FEATURES],
                     variation == VARY_OUTPUT ? 0 : output);
}
