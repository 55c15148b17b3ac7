// Searching the layers of one input size.

#include "base/number.h"
#include "cache/decode/searches.h"

// These candidates share less of their hashing than others do, so they are charged more.
enum { DIAGONAL_COST = 5 * COST_PER_BIT };

// Many layers, and nearly all depthwise ones, have as many outputs as inputs.
static void search_diagonal(Grid grid, WantedHashes *wanted)
{
    const CostedValues inputs = grid.choices[TRAIT_IN_FEATURES];
    SCOPED CostedValues biases = {0};
    vector_each (bias, &grid.choices[TRAIT_BIAS])
        vector_push(&biases, *bias);
    choices_add_old_biases(&biases);
    grid.choices[TRAIT_BIAS] = biases;
    vector_each (input, &inputs) {
        CostedValue output = {input->value, NULL, DIAGONAL_COST};
        grid.choices[TRAIT_IN_FEATURES] = (CostedValues){input, 1};
        grid.choices[TRAIT_OUT_FEATURES] = (CostedValues){&output, 1};
        if (grid_slack(&grid) < 0 || wanted_done(wanted))
            break;
        if (!features_are_part(&input->value->features))
            grid_search(&grid, wanted);
    }
}

static void favour_first(CostedValues *choices, int penalty)
{
    for (size_t i = 1; i < choices->count; i++)
        choices->items[i].cost = (int)min_i64(MOST_COST, choices->items[i].cost + penalty);
}

void size_group_search(const ValueModel *model, size_t size_group, int limit, WantedHashes *wanted)
{
    const TraitValueModel *sizes = &model->traits[TRAIT_SIZE];
    const SizeGroup *known = &model->size_groups.items[size_group];
    CostedValue size = {&sizes->values.items[size_group].value, NULL,
                        cost_of_share(sizes->shares[size_group])};
    Grid grid = {model->kind, {[TRAIT_SIZE] = {&size, 1}}, limit};
    for (Trait trait = TRAIT_SIZE + 1; trait < TRAIT_COUNT; trait++)
        grid.choices[trait] = model->traits[trait].choices;
    if (grid_slack(&grid) < 0 && !known->seen_layers.count)
        return;
    for (Trait trait = TRAIT_SIZE + 1; trait < TRAIT_COUNT; trait++)
        grid.choices[trait] = value_model_choices_at(model, known, trait, limit - size.cost);
    // A network is tuned in several batches and forms. One is enough here: variations find the
    // rest.
    favour_first(&grid.choices[TRAIT_BATCH], 3 * COST_PER_BIT);
    favour_first(&grid.choices[TRAIT_FORM], COST_PER_BIT);
    grid_search(&grid, wanted);
    if (model->kind == KIND_CONV && grid_slack(&grid) >= 0) {
        search_diagonal(grid, wanted);
        if (known->seen_layers.count)
            concat_search_likely(grid, wanted);
    }
    for (Trait trait = TRAIT_SIZE + 1; trait < TRAIT_COUNT; trait++)
        vector_free(&grid.choices[trait]);
}
