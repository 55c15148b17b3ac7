// A parameter text is a prefix (the activation and the input), a tail (the output and the bias) and
// the window. Prefixes that lead to one output size are hashed once. Each tail then becomes a
// HashStep, so that a candidate costs two multiplications.
#include "cache/decode/grid_search.h"

#include "base/number.h"
#include "cache/decode/prefixes.h"

// With fewer prefixes than this, a table costs more to make than it saves.
enum { TABLE_WORTH = HASH_STEP_CLASSES + 16 };
// A prefix is only worth hashing if about this many tails will follow it.
enum { TAILS_WORTH = 12 };

typedef struct {
    const Grid *grid;
    WantedHashes *wanted;
    PrefixGroup frame;
    Prefixes prefixes;
    uint64_t *stems; // the prefixes, continued up to the output's features
    const TraitValue *values[TRAIT_COUNT];
    uint64_t candidates;
} Sweep;

static void confirm(Sweep *sweep, const Prefix *prefix, uint64_t hash)
{
    if (!wanted_want(sweep->wanted, hash))
        return;
    sweep->values[TRAIT_FORM] = prefix->form;
    sweep->values[TRAIT_ACTIVATION] = prefix->activation;
    sweep->values[TRAIT_WINDOW] = prefix->window;
    sweep->values[TRAIT_IN_FEATURES] = prefix->features;
    Layer layer;
    if (traits_to_layer(sweep->grid->kind, sweep->values, &layer))
        wanted_offer(sweep->wanted, &layer,
                     sweep->values[TRAIT_BIAS]->bias > 0 ? SPELLING_OLD_GROUPS : SPELLING_CURRENT);
}

// Where the time goes.
static void probe(Sweep *sweep, const uint64_t *states, size_t count, const HashStep *tail)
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

static void bias_short_text(const Sweep *sweep, ShortText *short_text)
{
    int64_t bias = sweep->values[TRAIT_BIAS]->bias;
    short_text->length = 0;
    if (sweep->grid->kind != KIND_CONV)
        return;
    short_text_add(short_text, bias == BIAS_ABSENT ? "_no_bias" : "_bias_");
    if (bias != BIAS_ABSENT)
        short_text_add_number(short_text,
                              bias ? bias : sweep->values[TRAIT_OUT_FEATURES]->features.count, "");
}

// Tries the output whose text, from its features on, is `text`, with each bias.
static void try_output(Sweep *sweep, const char *text, size_t length, int limit)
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
        ShortText short_text;
        bias_short_text(sweep, &short_text);
        if (most > TABLE_WORTH) {
            hash_step_extend(&output, short_text.bytes, short_text.length, &tail);
            probe(sweep, sweep->stems, count, &tail);
        } else {
            hash_step_advance(states, ends, count, short_text.bytes, short_text.length);
            probe(sweep, ends, count, &hash_step_of_nothing);
        }
    }
}

static void try_margin(Sweep *sweep, int limit)
{
    const CostedValues *choices = sweep->grid->choices;
    const PrefixGroup *frame = &sweep->frame;
    vector_each (features, &choices[TRAIT_OUT_FEATURES]) {
        size_t count = prefixes_within(&sweep->prefixes,
                                       limit - features->cost - choices[TRAIT_BIAS].items->cost);
        if (!count || (count > TABLE_WORTH && wanted_done(sweep->wanted)))
            break;
        sweep->values[TRAIT_OUT_FEATURES] = features->value;
        Tensor output = traits_tensor(frame->out_layout, frame->batch, features->value->features,
                                      frame->out_size, sweep->values[TRAIT_OUT_MARGIN]->margin);
        ShortText short_text;
        short_text.length = 0;
        size_t stem = short_text_add_dimensions(&short_text, &output);
        if (features == choices[TRAIT_OUT_FEATURES].items)
            hash_step_advance_many(sweep->prefixes.states, sweep->stems, count, short_text.bytes,
                                   stem);
        try_output(sweep, short_text.bytes + stem, short_text.length - stem,
                   limit - features->cost);
    }
}

static void try_frame(Sweep *sweep, int limit)
{
    const CostedValues *choices = sweep->grid->choices, *features = &choices[TRAIT_OUT_FEATURES];
    int tail_cost = features->items[min_i64(TAILS_WORTH, (int64_t)features->count - 1)].cost +
                    choices[TRAIT_OUT_MARGIN].items->cost + choices[TRAIT_BIAS].items->cost;
    sweep->prefixes = prefixes_make(sweep->grid, &sweep->frame, limit - tail_cost);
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
    Sweep sweep = {grid, wanted, .values = {[TRAIT_SIZE] = size->value}};
    PrefixGroups frames = frames_of(grid, slack);
    vector_each (batch, batches) {
        sweep.values[TRAIT_BATCH] = batch->value;
        vector_each (frame, &frames) {
            if (frame->extra_cost + batch->cost - batches->items->cost > slack)
                continue;
            sweep.frame = *frame;
            sweep.frame.batch = batch->value->batch;
            try_frame(&sweep, grid->limit - size->cost - batch->cost);
        }
    }
    vector_free(&frames);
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
