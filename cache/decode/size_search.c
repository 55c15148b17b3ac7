#include "cache/decode/size_search.h"

#include "base/number.h"
#include "cache/decode/concat_search.h"

// These candidates share less of their hashing than others do, so they are charged more.
enum { DIAGONAL_COST = 5 * COST_PER_BIT };

// Many layers, and nearly all depthwise ones, have as many outputs as inputs.
static void search_diagonal(Grid grid, Targets *targets)
{
    const Choices inputs = grid.choices[TRAIT_IN_FEATURES];
    Choices biases = {0};
    vector_each (bias, &grid.choices[TRAIT_BIAS])
        vector_push(&biases, *bias);
    choices_add_old_biases(&biases);
    grid.choices[TRAIT_BIAS] = biases;
    vector_each (input, &inputs) {
        Choice output = {input->value, NULL, DIAGONAL_COST};
        grid.choices[TRAIT_IN_FEATURES] = (Choices){input, 1};
        grid.choices[TRAIT_OUT_FEATURES] = (Choices){&output, 1};
        if (grid_slack(&grid) < 0 || targets_done(targets))
            break;
        if (!features_are_part(&input->value->features))
            grid_search(&grid, targets);
    }
    vector_free(&biases);
}

static void favour_first(Choices *choices, int penalty)
{
    for (size_t i = 1; i < choices->count; i++)
        choices->items[i].cost = (int)min_i64(MOST_COST, choices->items[i].cost + penalty);
}

void site_search(const Lore *lore, size_t site, int limit, Targets *targets)
{
    const TraitLore *sizes = &lore->traits[TRAIT_SIZE];
    const Site *known = &lore->sites.items[site];
    Choice size = {&sizes->values.items[site].value, NULL, cost_of_share(sizes->shares[site])};
    Grid grid = {lore->kind, {[TRAIT_SIZE] = {&size, 1}}, limit};
    for (Trait trait = TRAIT_SIZE + 1; trait < TRAIT_COUNT; trait++)
        grid.choices[trait] = lore->traits[trait].choices;
    if (grid_slack(&grid) < 0 && !known->sightings.count)
        return;
    for (Trait trait = TRAIT_SIZE + 1; trait < TRAIT_COUNT; trait++)
        grid.choices[trait] = lore_choices_at(lore, known, trait, limit - size.cost);
    // A network is tuned in several batches and forms. One is enough here: variations find the
    // rest.
    favour_first(&grid.choices[TRAIT_BATCH], 3 * COST_PER_BIT);
    favour_first(&grid.choices[TRAIT_FORM], COST_PER_BIT);
    grid_search(&grid, targets);
    if (lore->kind == KIND_CONV && grid_slack(&grid) >= 0) {
        search_diagonal(grid, targets);
        if (known->sightings.count)
            parts_search_likely(grid, targets);
    }
    for (Trait trait = TRAIT_SIZE + 1; trait < TRAIT_COUNT; trait++)
        vector_free(&grid.choices[trait]);
}
