// Each probe builds a program, so the order is what removes most with the fewest probes: whole
// stretches of genes first, and then each size by bisection.
#include "check/shrink.h"

#include "base/map.h"
#include "layer/spec.h"
#include "select/verdict.h"

#include <string.h>

typedef struct {
    TestCase *failing;
    const Kernel *kernel;
    const Device *device;
    Probe probe;
    void *context;
    Map probed; // the specs of the layers that have been run
    bool stopped;
} Shrinking;

static bool make_case(const Shrinking *shrinking, const Recipe *recipe, TestCase *test)
{
    *test = (TestCase){*recipe, .config = shrinking->failing->config};
    if (test_case_complete(test, shrinking->kernel, shrinking->device))
        return true;
    return recipe_make_layer(recipe, &test->layer) &&
           verdict_usable(shrinking->kernel, &test->layer, shrinking->device, &test->config) &&
           test_case_complete(test, shrinking->kernel, shrinking->device);
}

// Adopts the recipe if it still fails.
static bool try_recipe(Shrinking *shrinking, const Recipe *recipe)
{
    TestCase test;
    if (shrinking->stopped || !make_case(shrinking, recipe, &test))
        return false;
    char *spec = spec_format(&test.layer), *current = spec_format(&shrinking->failing->layer);
    bool fails = strcmp(spec, current) == 0;
    if (fails) { // The genes that changed play no part in this layer.
        shrinking->failing->recipe = *recipe;
    } else if (!map_get(&shrinking->probed, spec, NULL)) {
        map_set(&shrinking->probed, spec, 0);
        ProbeResult result = shrinking->probe(&test, shrinking->context);
        shrinking->stopped = result == PROBE_STOP;
        fails = result == PROBE_FAILS;
        if (fails)
            *shrinking->failing = test;
    }
    free(current);
    free(spec);
    return fails;
}

// Zeroes the genes from `first` to before `end` at once or, failing that, half by half.
static void clear_genes(Shrinking *shrinking, int first, int end)
{
    Recipe recipe = shrinking->failing->recipe;
    memset(recipe.genes + first, 0, (size_t)(end - first) * sizeof *recipe.genes);
    if (try_recipe(shrinking, &recipe) || end - first == 1)
        return;
    clear_genes(shrinking, first, (first + end) / 2);
    clear_genes(shrinking, (first + end) / 2, end);
}

// Among the smaller values that the kernel claims, tries the smallest, and then bisects.
static void lower_gene(Shrinking *shrinking, Gene gene)
{
    Recipe recipe = shrinking->failing->recipe;
    VECTOR(int64_t) values = {0};
    for (int64_t value = 0; value < shrinking->failing->recipe.genes[gene]; value++) {
        TestCase test;
        recipe.genes[gene] = value;
        if (make_case(shrinking, &recipe, &test))
            vector_push(&values, value);
        value += value / 64;
    }
    size_t low = 0, high = values.count;
    for (size_t next = 0; low < high; next = (low + high) / 2) {
        recipe.genes[gene] = values.items[next];
        if (try_recipe(shrinking, &recipe))
            high = next;
        else
            low = next + 1;
    }
    vector_free(&values);
}

// Tries the same output from a 1x1 window, and then from the same window without a pad.
static void trade_window_for_plane(Shrinking *shrinking)
{
    const Layer *layer = &shrinking->failing->layer;
    if (!layer_is_convolution(layer) && layer->kind != KIND_POOL)
        return;
    Recipe pointwise = shrinking->failing->recipe, unpadded = pointwise;
    for (int i = 0; i < 2; i++) {
        int64_t *genes = pointwise.genes + i;
        genes[GENE_PLANE] = layer->output.size[AXIS_Y + i] - 1;
        genes[GENE_WINDOW] = genes[GENE_STRIDE] = genes[GENE_DILATION] = 0;
        genes[GENE_PAD] = genes[GENE_PAD + 2] = 0;
        genes = unpadded.genes + i;
        genes[GENE_PLANE] =
            layer->inputs[0].size[AXIS_Y + i] - 1 + genes[GENE_PAD] + genes[GENE_PAD + 2];
        genes[GENE_PAD] = genes[GENE_PAD + 2] = 0;
    }
    if (!try_recipe(shrinking, &pointwise))
        try_recipe(shrinking, &unpadded);
}

static void trade_groups_for_features(Shrinking *shrinking)
{
    const Layer *layer = &shrinking->failing->layer;
    if (layer_total_groups(layer) == 1)
        return;
    Recipe recipe = shrinking->failing->recipe;
    recipe.genes[GENE_GROUPS] = recipe.genes[GENE_SPLIT] = 0;
    recipe.genes[GENE_FEATURES] = layer->inputs[0].size[AXIS_F] - 1;
    recipe.genes[GENE_OUTPUT_FEATURES] = layer->output.size[AXIS_F] - 1;
    try_recipe(shrinking, &recipe);
}

static void shrink_once(Shrinking *shrinking)
{
    clear_genes(shrinking, GENE_EXTRA, GENE_COUNT);
    clear_genes(shrinking, GENE_KIND, GENE_FIRST_SIZE);
    // Otherwise a pad or groups may stay only because they make some size large enough.
    trade_window_for_plane(shrinking);
    trade_groups_for_features(shrinking);
    clear_genes(shrinking, GENE_FIRST_SIZE, GENE_EXTRA);
    for (Gene gene = GENE_FIRST_SIZE; gene < GENE_COUNT && !shrinking->stopped; gene++)
        lower_gene(shrinking, gene);
}

void shrink_case(TestCase *test, const Kernel *kernel, const Device *device, Probe probe,
                 void *context)
{
    Shrinking shrinking = {test, kernel, device, probe, context};
    Recipe before;
    do {
        before = test->recipe;
        shrink_once(&shrinking);
    } while (!shrinking.stopped && memcmp(&before, &test->recipe, sizeof before) != 0);
    map_free(&shrinking.probed);
}
