#include "cache/decode/value_model.h"

#include "base/hash.h"
#include "layer/identity.h"

#include <math.h>

// What is still unnamed is less like the commonest layers than the named are, so counts are damped.
static const double damping = 0.75;
// How far a site's own layers outweigh all the others, once it has many.
static const double most_local_share = 0.7;

void lore_init(Lore *lore, LayerKind kind)
{
    *lore = (Lore){kind};
    lore_add_priors(lore);
}

void lore_free(Lore *lore)
{
    for (TraitLore *trait = lore->traits; trait < lore->traits + TRAIT_COUNT; trait++) {
        vector_each (known, &trait->values)
            free(known->piece);
        vector_free(&trait->values);
        map_free(&trait->positions);
        free(trait->shares);
        vector_free(&trait->choices);
    }
    vector_each (site, &lore->sites)
        vector_free(&site->sightings);
    vector_free(&lore->sites);
    vector_free(&lore->sightings);
}

static Piece *piece_of(LayerKind kind, Trait trait, const TraitValue *value)
{
    Phrase phrase = {.length = 0};
    const Window *window = &value->filter.window;
    if (trait == TRAIT_FORM) {
        phrase_add(&phrase, "_");
        phrase_add_form(&phrase, value->form.out_type, value->form.out_layout);
    } else if (trait == TRAIT_ACTIVATION) {
        Text text = {0};
        text_printf(&text, "%s_", identity_kind(&(Layer){.kind = kind}));
        identity_append_activation(&value->activation, &text);
        phrase_add(&phrase, text.data);
        phrase_add(&phrase, "_");
        text_free(&text);
    } else if (trait != TRAIT_WINDOW) {
        return NULL;
    } else if (window->size.y) {
        const Pair pairs[] = {window->size, window->stride, window->dilation, window->pad_before};
        phrase_add(&phrase, "_");
        for (size_t i = 0; i < COUNT_OF(pairs); i++) {
            phrase_add_number(&phrase, pairs[i].x, "_");
            phrase_add_number(&phrase, pairs[i].y, "_");
        }
        phrase_add(&phrase, "1");
    }
    Piece *piece = xmalloc(sizeof *piece);
    piece_compile(piece, phrase.bytes, phrase.length);
    return piece;
}

uint32_t lore_expect(Lore *lore, Trait trait, const TraitValue *value, double prior)
{
    TraitLore *known = &lore->traits[trait];
    uint64_t hash = hash_bytes(HASH_START, value, sizeof *value);
    size_t position = known->values.count;
    if (!map_get_integer(&known->positions, hash, &position)) {
        map_set_integer(&known->positions, hash, position);
        vector_push(&known->values, (Known){*value, .piece = piece_of(lore->kind, trait, value)});
        if (trait == TRAIT_SIZE)
            vector_push(&lore->sites, (Site){0});
    }
    known->values.items[position].prior += prior;
    return (uint32_t)position;
}

static uint32_t expect_size(Lore *lore, int64_t y, int64_t x, double prior)
{
    TraitValue value = {0};
    value.size = (Pair){y < 1 ? 1 : y, x < 1 ? 1 : x};
    return lore_expect(lore, TRAIT_SIZE, &value, prior);
}

// A network halves and doubles its sizes, rounding one way or another, or trims a border.
static void expect_related_sizes(Lore *lore, Pair size)
{
    for (int64_t step = -1; step <= 1; step++) {
        double prior = step ? 0.1 : 0.3;
        expect_size(lore, (size.y + step) / 2, (size.x + step) / 2, 0.3);
        expect_size(lore, 2 * size.y + step, 2 * size.x + step, prior);
        expect_size(lore, size.y + step, size.x + step, 0.02);
        expect_size(lore, size.y + 2 * step, size.x + 2 * step, 0.02);
    }
    expect_size(lore, 2 * size.y - 1, 2 * size.x, 0.05);
    expect_size(lore, 2 * size.y, 2 * size.x - 1, 0.05);
    expect_size(lore, 4 * size.y, 4 * size.x, 0.05);
    expect_size(lore, size.x, size.y, 0.05);
}

static void visit_site(Lore *lore, Pair size)
{
    uint32_t position = expect_size(lore, size.y, size.x, 0);
    if (!lore->sites.items[position].sightings.count && lore->kind == KIND_CONV)
        expect_related_sizes(lore, size);
    vector_push(&lore->sites.items[position].sightings, (uint32_t)lore->sightings.count);
    lore->traits[TRAIT_SIZE].values.items[position].seen++;
}

// One layer's output is another's input, so both traits have the same values in the same places.
static uint32_t observe_features(Lore *lore, const TraitValue *value)
{
    uint32_t position = lore_expect(lore, TRAIT_IN_FEATURES, value, 0);
    lore_expect(lore, TRAIT_OUT_FEATURES, value, 0);
    bool is_part = features_are_part(&value->features);
    lore->traits[TRAIT_IN_FEATURES].values.items[position].seen += is_part ? 0.02 : 1;
    lore->traits[TRAIT_OUT_FEATURES].values.items[position].seen += 1;
    return position;
}

void lore_observe(Lore *lore, const Layer *layer)
{
    TraitValue values[TRAIT_COUNT];
    if (layer->kind != lore->kind || !traits_of(layer, values))
        return;
    Sighting sighting;
    for (Trait trait = 0; trait < TRAIT_COUNT; trait++) {
        if (trait == TRAIT_IN_FEATURES || trait == TRAIT_OUT_FEATURES) {
            sighting.values[trait] = observe_features(lore, &values[trait]);
            continue;
        }
        sighting.values[trait] = lore_expect(lore, trait, &values[trait], 0);
        lore->traits[trait].values.items[sighting.values[trait]].seen += trait != TRAIT_SIZE;
    }
    Pair size = values[TRAIT_SIZE].size;
    Pair output = {layer->output.size[AXIS_Y], layer->output.size[AXIS_X]};
    visit_site(lore, size);
    if (lore->kind == KIND_CONV && (output.y != size.y || output.x != size.x))
        visit_site(lore, output);
    vector_push(&lore->sightings, sighting);
}

int cost_of_share(double share)
{
    return (int)fmin(MOST_COST, round(-COST_PER_BIT * log2(share)));
}

void choices_sort(Choices *choices)
{
    size_t starts[MOST_COST + 2] = {0};
    vector_each (choice, choices)
        starts[choice->cost + 1]++;
    for (int cost = 0; cost < MOST_COST; cost++)
        starts[cost + 1] += starts[cost];
    Choice *sorted = xcalloc(choices->count + 1, sizeof *sorted);
    vector_each (choice, choices)
        sorted[starts[choice->cost]++] = *choice;
    free(choices->items);
    choices->items = sorted;
    choices->capacity = choices->count;
}

void choices_add_old_biases(Choices *biases)
{
    static const TraitValue group_sizes[] = {{.bias = 1}, {.bias = 2}, {.bias = 4}, {.bias = 8}};
    for (size_t i = 0; i < COUNT_OF(group_sizes); i++)
        vector_push(biases, (Choice){&group_sizes[i], NULL, COST_PER_BIT * (i ? 5 : 1)});
    choices_sort(biases);
}

static Choices choices_from_shares(const TraitLore *trait, const double *shares, int most_cost)
{
    Choices choices = {0};
    double least = exp2(-(most_cost + 0.5) / COST_PER_BIT);
    for (size_t i = 0; i < trait->values.count; i++)
        if (shares[i] >= least)
            vector_push(&choices, (Choice){&trait->values.items[i].value,
                                           trait->values.items[i].piece, cost_of_share(shares[i])});
    choices_sort(&choices);
    return choices;
}

static void normalise(double *shares, size_t count)
{
    double total = 0;
    for (size_t i = 0; i < count; i++)
        total += shares[i];
    for (size_t i = 0; i < count; i++)
        shares[i] /= total;
}

void lore_weigh(Lore *lore)
{
    for (TraitLore *trait = lore->traits; trait < lore->traits + TRAIT_COUNT; trait++) {
        size_t count = trait->values.count;
        trait->shares = xreallocarray(trait->shares, count, sizeof *trait->shares);
        for (size_t i = 0; i < count; i++) {
            const Known *known = &trait->values.items[i];
            trait->shares[i] =
                known->prior + (known->seen > 1 ? pow(known->seen, damping) : known->seen);
        }
        normalise(trait->shares, count);
        vector_free(&trait->choices);
        trait->choices = choices_from_shares(trait, trait->shares, MOST_COST);
    }
}

static void count_at_site(const Lore *lore, const Site *site, Trait trait, double *counts)
{
    bool of_features = trait == TRAIT_IN_FEATURES || trait == TRAIT_OUT_FEATURES;
    vector_each (number, &site->sightings) {
        const uint32_t *values = lore->sightings.items[*number].values;
        counts[values[trait]]++;
        if (!of_features || lore->kind != KIND_CONV)
            continue;
        uint32_t other =
            values[trait == TRAIT_IN_FEATURES ? TRAIT_OUT_FEATURES : TRAIT_IN_FEATURES];
        const Features *features = &lore->traits[trait].values.items[other].value.features;
        counts[other] += features_are_part(features) ? 0.02 : 1;
    }
}

Choices lore_choices_at(const Lore *lore, const Site *site, Trait trait, int most_cost)
{
    const TraitLore *known = &lore->traits[trait];
    Choices choices = {0};
    if (!site->sightings.count) {
        for (size_t i = 0; i < known->choices.count && known->choices.items[i].cost <= most_cost;
             i++)
            vector_push(&choices, known->choices.items[i]);
        return choices;
    }
    size_t count = known->values.count;
    double *shares = xcalloc(count, sizeof *shares);
    count_at_site(lore, site, trait, shares);
    for (size_t i = 0; i < count; i++)
        shares[i] = shares[i] > 1 ? sqrt(shares[i]) : shares[i];
    normalise(shares, count);
    double seen = (double)site->sightings.count, local = most_local_share * seen / (seen + 2);
    for (size_t i = 0; i < count; i++)
        shares[i] = local * shares[i] + (1 - local) * known->shares[i];
    choices = choices_from_shares(known, shares, most_cost);
    free(shares);
    return choices;
}
