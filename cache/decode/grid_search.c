// A parameter text is a head (the activation and the input), a tail (the output and the bias) and
// the window. Heads that lead to one output size are hashed once. Each tail then becomes a Piece,
// so that a candidate costs two multiplications.
#include "cache/decode/grid_search.h"

#include "base/number.h"
#include "cache/decode/prefixes.h"

// With fewer heads than this, a table costs more to make than it saves.
enum { TABLE_WORTH = PIECE_CLASSES + 16 };
// A head is only worth hashing if about this many tails will follow it.
enum { TAILS_WORTH = 12 };

typedef struct {
    const Grid *grid;
    Targets *targets;
    Frame frame;
    Heads heads;
    uint64_t *stems; // the heads, continued up to the output's features
    const TraitValue *values[TRAIT_COUNT];
    uint64_t candidates;
} Sweep;

static void confirm(Sweep *sweep, const Head *head, uint64_t hash)
{
    if (!targets_want(sweep->targets, hash))
        return;
    sweep->values[TRAIT_FORM] = head->form;
    sweep->values[TRAIT_ACTIVATION] = head->activation;
    sweep->values[TRAIT_WINDOW] = head->window;
    sweep->values[TRAIT_IN_FEATURES] = head->features;
    Layer layer;
    if (traits_to_layer(sweep->grid->kind, sweep->values, &layer))
        targets_offer(sweep->targets, &layer,
                      sweep->values[TRAIT_BIAS]->bias > 0 ? SPELLING_OLD_GROUPS : SPELLING_CURRENT);
}

// Where the time goes.
static void probe(Sweep *sweep, const uint64_t *states, size_t count, const Piece *tail)
{
    const uint64_t *sieve = sweep->targets->sieve;
    const Piece *const *windows = sweep->heads.windows;
    int shift = sweep->targets->sieve_shift;
    for (size_t i = 0; i < count; i++) {
        uint64_t hash = piece_apply(windows[i], piece_apply(tail, states[i]));
        if (__builtin_expect(sieve_passes(sieve, shift, hash), 0))
            confirm(sweep, &sweep->heads.items[i], hash);
    }
    sweep->candidates += count;
}

static void bias_phrase(const Sweep *sweep, Phrase *phrase)
{
    int64_t bias = sweep->values[TRAIT_BIAS]->bias;
    phrase->length = 0;
    if (sweep->grid->kind != KIND_CONV)
        return;
    phrase_add(phrase, bias == BIAS_ABSENT ? "_no_bias" : "_bias_");
    if (bias != BIAS_ABSENT)
        phrase_add_number(phrase, bias ? bias : sweep->values[TRAIT_OUT_FEATURES]->features.count,
                          "");
}

// Tries the output whose text, from its features on, is `text`, with each bias.
static void try_output(Sweep *sweep, const char *text, size_t length, int limit)
{
    const Choices *biases = &sweep->grid->choices[TRAIT_BIAS];
    size_t most = heads_within(&sweep->heads, limit - biases->items->cost);
    Piece output, tail;
    uint64_t states[TABLE_WORTH], ends[TABLE_WORTH];
    if (most > TABLE_WORTH)
        piece_compile(&output, text, length);
    else
        piece_advance(sweep->stems, states, most, text, length);
    vector_each (bias, biases) {
        size_t count = heads_within(&sweep->heads, limit - bias->cost);
        if (!count)
            break;
        sweep->values[TRAIT_BIAS] = bias->value;
        Phrase phrase;
        bias_phrase(sweep, &phrase);
        if (most > TABLE_WORTH) {
            piece_extend(&output, phrase.bytes, phrase.length, &tail);
            probe(sweep, sweep->stems, count, &tail);
        } else {
            piece_advance(states, ends, count, phrase.bytes, phrase.length);
            probe(sweep, ends, count, &piece_of_nothing);
        }
    }
}

static void try_margin(Sweep *sweep, int limit)
{
    const Choices *choices = sweep->grid->choices;
    const Frame *frame = &sweep->frame;
    vector_each (features, &choices[TRAIT_OUT_FEATURES]) {
        size_t count =
            heads_within(&sweep->heads, limit - features->cost - choices[TRAIT_BIAS].items->cost);
        if (!count || (count > TABLE_WORTH && targets_done(sweep->targets)))
            break;
        sweep->values[TRAIT_OUT_FEATURES] = features->value;
        Tensor output = traits_tensor(frame->out_layout, frame->batch, features->value->features,
                                      frame->out_size, sweep->values[TRAIT_OUT_MARGIN]->margin);
        Phrase phrase;
        phrase.length = 0;
        size_t stem = phrase_add_dimensions(&phrase, &output);
        if (features == choices[TRAIT_OUT_FEATURES].items)
            piece_advance_many(sweep->heads.states, sweep->stems, count, phrase.bytes, stem);
        try_output(sweep, phrase.bytes + stem, phrase.length - stem, limit - features->cost);
    }
}

static void try_frame(Sweep *sweep, int limit)
{
    const Choices *choices = sweep->grid->choices, *features = &choices[TRAIT_OUT_FEATURES];
    int tail_cost = features->items[min_i64(TAILS_WORTH, (int64_t)features->count - 1)].cost +
                    choices[TRAIT_OUT_MARGIN].items->cost + choices[TRAIT_BIAS].items->cost;
    sweep->heads = heads_make(sweep->grid, &sweep->frame, limit - tail_cost);
    sweep->stems = xcalloc(sweep->heads.count + PIECE_LANES, sizeof *sweep->stems);
    vector_each (margin, &choices[TRAIT_OUT_MARGIN]) {
        if (!heads_within(&sweep->heads, limit - margin->cost - features->items->cost))
            break;
        sweep->values[TRAIT_OUT_MARGIN] = margin->value;
        try_margin(sweep, limit - margin->cost);
    }
    free(sweep->stems);
    heads_free(&sweep->heads);
}

int grid_slack(const Grid *grid)
{
    int total = 0;
    for (Trait trait = 0; trait < TRAIT_COUNT; trait++)
        total += grid->choices[trait].count ? grid->choices[trait].items->cost : MOST_COST;
    return grid->limit - total;
}

// The grid has one size.
static void search_size(const Grid *grid, Targets *targets)
{
    int slack = grid_slack(grid);
    if (slack < 0)
        return;
    const Choice *size = grid->choices[TRAIT_SIZE].items;
    const Choices *batches = &grid->choices[TRAIT_BATCH];
    Sweep sweep = {grid, targets, .values = {[TRAIT_SIZE] = size->value}};
    Frames frames = frames_of(grid, slack);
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
    targets->candidates += sweep.candidates;
}

void grid_search(const Grid *grid, Targets *targets)
{
    Grid part = *grid;
    vector_each (size, &grid->choices[TRAIT_SIZE]) {
        part.choices[TRAIT_SIZE] = (Choices){size, 1};
        search_size(&part, targets);
    }
}
