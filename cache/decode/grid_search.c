// A parameter text is a prefix (the activation and the input), a tail (the output and the bias) and
// the window. Prefixes that lead to one output size are hashed once. Each tail then becomes a
// HashStep, so that a candidate costs two multiplications.
#include "cache/decode/searches.h"

#include "base/number.h"

// With fewer prefixes than this, a table costs more to make than it saves.
enum { TABLE_WORTH = HASH_STEP_CLASSES + 16 };
// A prefix is only worth hashing if about this many tails will follow it.
enum { TAILS_WORTH = 12 };

typedef struct {
    const Grid *grid;
    WantedHashes *wanted;
    PrefixGroup group;
    Prefixes prefixes;
    uint64_t *stems; // the prefixes, continued up to the output's features
    const TraitValue *values[TRAIT_COUNT];
    uint64_t candidates;
} GridSweep;

static void confirm(GridSweep *sweep, const Prefix *prefix, uint64_t hash)
{
    if (!wanted_is_unnamed(sweep->wanted, hash))
        return;
    sweep->values[TRAIT_FORM] = prefix->form;
    sweep->values[TRAIT_ACTIVATION] = prefix->activation;
    sweep->values[TRAIT_WINDOW] = prefix->window;
    sweep->values[TRAIT_IN_FEATURES] = prefix->features;
    Layer layer;
    if (traits_to_layer(sweep->grid->kind, sweep->values, &layer))
        wanted_try_layer(sweep->wanted, &layer,
                         sweep->values[TRAIT_BIAS]->bias > 0 ? KEY_VARIANT_OLD_GROUPS
                                                             : KEY_VARIANT_CURRENT);
}

// The innermost loop.
static void probe(GridSweep *sweep, const uint64_t *states, size_t count, const HashStep *tail)
{
    const uint64_t *prefilter = sweep->wanted->prefilter;
    const HashStep *const *windows = sweep->prefixes.windows;
    int shift = sweep->wanted->prefilter_shift;
    for (size_t i = 0; i < count; i++) {
        uint64_t hash = hash_step_apply(windows[i], hash_step_apply(tail, states[i]));
        if (__builtin_expect(prefilter_passes(prefilter, shift, hash), 0))
            confirm(sweep, &sweep->prefixes.items[i], hash);
    }
    sweep->candidates += count;
}

static void bias_text(const GridSweep *sweep, ShortText *buffer)
{
    int64_t bias = sweep->values[TRAIT_BIAS]->bias;
    buffer->length = 0;
    if (sweep->grid->kind != KIND_CONV)
        return;
    short_text_add(buffer, bias == BIAS_ABSENT ? "_no_bias" : "_bias_");
    if (bias != BIAS_ABSENT)
        short_text_add_number(buffer,
                              bias ? bias : sweep->values[TRAIT_OUT_FEATURES]->features.count, "");
}

// Tries the output whose text, from its features on, is `text`, with each bias.
static void try_output(GridSweep *sweep, const char *text, size_t length, int limit)
{
    const CostedValues *biases = &sweep->grid->choices[TRAIT_BIAS];
    size_t most = prefixes_within(&sweep->prefixes, limit - biases->items->cost);
    HashStep output, tail;
    uint64_t states[TABLE_WORTH], ends[TABLE_WORTH];
    if (most > TABLE_WORTH)
        hash_step_compile(&output, text, length);
    else
        hash_step_advance(sweep->stems, states, most, text, length);
    vector_each (bias, biases) {
        size_t count = prefixes_within(&sweep->prefixes, limit - bias->cost);
        if (!count)
            break;
        sweep->values[TRAIT_BIAS] = bias->value;
        ShortText buffer;
        bias_text(sweep, &buffer);
        if (most > TABLE_WORTH) {
            hash_step_extend(&output, buffer.bytes, buffer.length, &tail);
            probe(sweep, sweep->stems, count, &tail);
        } else {
            hash_step_advance(states, ends, count, buffer.bytes, buffer.length);
            probe(sweep, ends, count, &hash_step_of_nothing);
        }
    }
}

static void try_margin(GridSweep *sweep, int limit)
{
    const CostedValues *choices = sweep->grid->choices;
    const PrefixGroup *group = &sweep->group;
    vector_each (features, &choices[TRAIT_OUT_FEATURES]) {
        size_t count = prefixes_within(&sweep->prefixes,
                                       limit - features->cost - choices[TRAIT_BIAS].items->cost);
        if (!count || (count > TABLE_WORTH && wanted_done(sweep->wanted)))
            break;
        sweep->values[TRAIT_OUT_FEATURES] = features->value;
        Tensor output = traits_tensor(group->out_layout, group->batch, features->value->features,
                                      group->out_size, sweep->values[TRAIT_OUT_MARGIN]->margin);
        ShortText buffer;
        buffer.length = 0;
        size_t stem = short_text_add_dimensions(&buffer, &output);
        if (features == choices[TRAIT_OUT_FEATURES].items)
            hash_step_advance_many(sweep->prefixes.states, sweep->stems, count, buffer.bytes, stem);
        try_output(sweep, buffer.bytes + stem, buffer.length - stem, limit - features->cost);
    }
}

static void try_group(GridSweep *sweep, int limit)
{
    const CostedValues *choices = sweep->grid->choices, *features = &choices[TRAIT_OUT_FEATURES];
    int tail_cost = features->items[min_i64(TAILS_WORTH, (int64_t)features->count - 1)].cost +
                    choices[TRAIT_OUT_MARGIN].items->cost + choices[TRAIT_BIAS].items->cost;
    sweep->prefixes = prefixes_make(sweep->grid, &sweep->group, limit - tail_cost);
    sweep->stems = xcalloc(sweep->prefixes.count + HASH_STEP_LANES, sizeof *sweep->stems);
    vector_each (margin, &choices[TRAIT_OUT_MARGIN]) {
        if (!prefixes_within(&sweep->prefixes, limit - margin->cost - features->items->cost))
            break;
        sweep->values[TRAIT_OUT_MARGIN] = margin->value;
        try_margin(sweep, limit - margin->cost);
    }
    free(sweep->stems);
    prefixes_free(&sweep->prefixes);
}

int grid_slack(const Grid *grid)
{
    int total = 0;
    for (Trait trait = 0; trait < TRAIT_COUNT; trait++)
        total += grid->choices[trait].count ? grid->choices[trait].items->cost : MOST_COST;
    return grid->limit - total;
}

// The grid has one size.
static void search_size(const Grid *grid, WantedHashes *wanted)
{
    int slack = grid_slack(grid);
    if (slack < 0)
        return;
    const CostedValue *size = grid->choices[TRAIT_SIZE].items;
    const CostedValues *batches = &grid->choices[TRAIT_BATCH];
    GridSweep sweep = {grid, wanted, .values = {[TRAIT_SIZE] = size->value}};
    SCOPED PrefixGroups groups = prefix_groups_of(grid, slack);
    vector_each (batch, batches) {
        sweep.values[TRAIT_BATCH] = batch->value;
        vector_each (group, &groups) {
            if (group->extra_cost + batch->cost - batches->items->cost > slack)
                continue;
            sweep.group = *group;
            sweep.group.batch = batch->value->batch;
            try_group(&sweep, grid->limit - size->cost - batch->cost);
        }
    }
    wanted->candidates += sweep.candidates;
}

void grid_search(const Grid *grid, WantedHashes *wanted)
{
    Grid part = *grid;
    vector_each (size, &grid->choices[TRAIT_SIZE]) {
        part.choices[TRAIT_SIZE] = (CostedValues){size, 1};
        search_size(&part, wanted);
    }
}
