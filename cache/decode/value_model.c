#include "cache/decode/value_model.h"

#include "base/hash.h"
#include "layer/identity.h"

#include <math.h>

// What is still unnamed is less like the commonest layers than the named are, so counts are damped.
static const double damping = 0.75;
// How far a size group's own layers outweigh all the others, once it has many.
static const double most_local_share = 0.7;

void value_model_init(ValueModel *model, LayerKind kind)
{
    *model = (ValueModel){kind};
    value_model_add_priors(model);
}

void value_model_free(ValueModel *model)
{
    for (TraitValueModel *trait = model->traits; trait < model->traits + TRAIT_COUNT; trait++) {
        vector_each (known, &trait->values)
            free(known->hash_step);
        vector_free(&trait->values);
        map_free(&trait->positions);
        free(trait->shares);
        vector_free(&trait->choices);
    }
    vector_each (size_group, &model->size_groups)
        vector_free(&size_group->seen_layers);
    vector_free(&model->size_groups);
    vector_free(&model->seen_layers);
}

static HashStep *hash_step_of(LayerKind kind, Trait trait, const TraitValue *value)
{
    ShortText buffer = {.length = 0};
    const Window *window = &value->filter.window;
    if (trait == TRAIT_FORM) {
        short_text_add(&buffer, "_");
        short_text_add_form(&buffer, value->form.out_type, value->form.out_layout);
    } else if (trait == TRAIT_ACTIVATION) {
        SCOPED Text text = {0};
        text_printf(&text, "%s_", identity_kind(&(Layer){.kind = kind}));
        identity_append_activation(&value->activation, &text);
        short_text_add(&buffer, text.data);
        short_text_add(&buffer, "_");
    } else if (trait != TRAIT_WINDOW) {
        return NULL;
    } else if (window->size.y) {
        const Pair pairs[] = {window->size, window->stride, window->dilation, window->pad_before};
        short_text_add(&buffer, "_");
        for (size_t i = 0; i < COUNT_OF(pairs); i++) {
            short_text_add_number(&buffer, pairs[i].x, "_");
            short_text_add_number(&buffer, pairs[i].y, "_");
        }
        short_text_add(&buffer, "1");
    }
    HashStep *hash_step = xmalloc(sizeof *hash_step);
    hash_step_compile(hash_step, buffer.bytes, buffer.length);
    return hash_step;
}

uint32_t value_model_expect(ValueModel *model, Trait trait, const TraitValue *value, double prior)
{
    TraitValueModel *known = &model->traits[trait];
    uint64_t hash = hash_bytes(HASH_START, value, sizeof *value);
    size_t position = known->values.count;
    if (map_add_integer(&known->positions, hash, &position)) {
        vector_push(&known->values,
                    (WeightedValue){*value, .hash_step = hash_step_of(model->kind, trait, value)});
        if (trait == TRAIT_SIZE)
            vector_push(&model->size_groups, (SizeGroup){0});
    }
    known->values.items[position].prior += prior;
    return (uint32_t)position;
}

static uint32_t expect_size(ValueModel *model, int64_t y, int64_t x, double prior)
{
    TraitValue value = {0};
    value.size = (Pair){y < 1 ? 1 : y, x < 1 ? 1 : x};
    return value_model_expect(model, TRAIT_SIZE, &value, prior);
}

// A network halves and doubles its sizes, rounding one way or another, or trims a border.
static void expect_related_sizes(ValueModel *model, Pair size)
{
    for (int64_t step = -1; step <= 1; step++) {
        double prior = step ? 0.1 : 0.3;
        expect_size(model, (size.y + step) / 2, (size.x + step) / 2, 0.3);
        expect_size(model, 2 * size.y + step, 2 * size.x + step, prior);
        expect_size(model, size.y + step, size.x + step, 0.02);
        expect_size(model, size.y + 2 * step, size.x + 2 * step, 0.02);
    }
    expect_size(model, 2 * size.y - 1, 2 * size.x, 0.05);
    expect_size(model, 2 * size.y, 2 * size.x - 1, 0.05);
    expect_size(model, 4 * size.y, 4 * size.x, 0.05);
    expect_size(model, size.x, size.y, 0.05);
}

static void visit_size_group(ValueModel *model, Pair size)
{
    uint32_t position = expect_size(model, size.y, size.x, 0);
    if (!model->size_groups.items[position].seen_layers.count && model->kind == KIND_CONV)
        expect_related_sizes(model, size);
    vector_push(&model->size_groups.items[position].seen_layers,
                (uint32_t)model->seen_layers.count);
    model->traits[TRAIT_SIZE].values.items[position].seen++;
}

// One layer's output is another's input, so both traits have the same values in the same places.
static uint32_t observe_features(ValueModel *model, const TraitValue *value)
{
    uint32_t position = value_model_expect(model, TRAIT_IN_FEATURES, value, 0);
    value_model_expect(model, TRAIT_OUT_FEATURES, value, 0);
    bool is_part = features_are_part(&value->features);
    model->traits[TRAIT_IN_FEATURES].values.items[position].seen += is_part ? 0.02 : 1;
    model->traits[TRAIT_OUT_FEATURES].values.items[position].seen += 1;
    return position;
}

void value_model_observe(ValueModel *model, const Layer *layer)
{
    TraitValue values[TRAIT_COUNT];
    if (layer->kind != model->kind || !traits_of(layer, values))
        return;
    SeenLayer seen;
    for (Trait trait = 0; trait < TRAIT_COUNT; trait++) {
        if (trait == TRAIT_IN_FEATURES || trait == TRAIT_OUT_FEATURES) {
            seen.values[trait] = observe_features(model, &values[trait]);
            continue;
        }
        seen.values[trait] = value_model_expect(model, trait, &values[trait], 0);
        model->traits[trait].values.items[seen.values[trait]].seen += trait != TRAIT_SIZE;
    }
    Pair size = values[TRAIT_SIZE].size;
    Pair output = {layer->output.size[AXIS_Y], layer->output.size[AXIS_X]};
    visit_size_group(model, size);
    if (model->kind == KIND_CONV && (output.y != size.y || output.x != size.x))
        visit_size_group(model, output);
    vector_push(&model->seen_layers, seen);
}

int cost_of_share(double share)
{
    return (int)fmin(MOST_COST, round(-COST_PER_BIT * log2(share)));
}

void choices_sort(CostedValues *choices)
{
    size_t starts[MOST_COST + 2] = {0};
    vector_each (choice, choices)
        starts[choice->cost + 1]++;
    for (int cost = 0; cost < MOST_COST; cost++)
        starts[cost + 1] += starts[cost];
    CostedValue *sorted = xcalloc(choices->count + 1, sizeof *sorted);
    vector_each (choice, choices)
        sorted[starts[choice->cost]++] = *choice;
    free(choices->items);
    choices->items = sorted;
    choices->capacity = choices->count;
}

void choices_add_old_biases(CostedValues *biases)
{
    static const TraitValue group_sizes[] = {{.bias = 1}, {.bias = 2}, {.bias = 4}, {.bias = 8}};
    for (size_t i = 0; i < COUNT_OF(group_sizes); i++)
        vector_push(biases, (CostedValue){&group_sizes[i], NULL, COST_PER_BIT * (i ? 5 : 1)});
    choices_sort(biases);
}

static CostedValues choices_from_shares(const TraitValueModel *trait, const double *shares,
                                        int most_cost)
{
    CostedValues choices = {0};
    double least = exp2(-(most_cost + 0.5) / COST_PER_BIT);
    for (size_t i = 0; i < trait->values.count; i++)
        if (shares[i] >= least)
            vector_push(&choices,
                        (CostedValue){&trait->values.items[i].value,
                                      trait->values.items[i].hash_step, cost_of_share(shares[i])});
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

void value_model_weigh(ValueModel *model)
{
    for (TraitValueModel *trait = model->traits; trait < model->traits + TRAIT_COUNT; trait++) {
        size_t count = trait->values.count;
        trait->shares = xreallocarray(trait->shares, count, sizeof *trait->shares);
        for (size_t i = 0; i < count; i++) {
            const WeightedValue *known = &trait->values.items[i];
            trait->shares[i] =
                known->prior + (known->seen > 1 ? pow(known->seen, damping) : known->seen);
        }
        normalise(trait->shares, count);
        vector_free(&trait->choices);
        trait->choices = choices_from_shares(trait, trait->shares, MOST_COST);
    }
}

static void count_at_size_group(const ValueModel *model, const SizeGroup *size_group, Trait trait,
                                double *counts)
{
    bool of_features = trait == TRAIT_IN_FEATURES || trait == TRAIT_OUT_FEATURES;
    vector_each (number, &size_group->seen_layers) {
        const uint32_t *values = model->seen_layers.items[*number].values;
        counts[values[trait]]++;
        if (!of_features || model->kind != KIND_CONV)
            continue;
        uint32_t other =
            values[trait == TRAIT_IN_FEATURES ? TRAIT_OUT_FEATURES : TRAIT_IN_FEATURES];
        const FeatureRange *features = &model->traits[trait].values.items[other].value.features;
        counts[other] += features_are_part(features) ? 0.02 : 1;
    }
}

CostedValues value_model_choices_at(const ValueModel *model, const SizeGroup *size_group,
                                    Trait trait, int most_cost)
{
    const TraitValueModel *known = &model->traits[trait];
    if (!size_group->seen_layers.count) {
        CostedValues choices = {0};
        for (size_t i = 0; i < known->choices.count && known->choices.items[i].cost <= most_cost;
             i++)
            vector_push(&choices, known->choices.items[i]);
        return choices;
    }
    size_t count = known->values.count;
    SCOPED double *shares = xcalloc(count, sizeof *shares);
    count_at_size_group(model, size_group, trait, shares);
    for (size_t i = 0; i < count; i++)
        shares[i] = shares[i] > 1 ? sqrt(shares[i]) : shares[i];
    normalise(shares, count);
    double seen = (double)size_group->seen_layers.count,
           local = most_local_share * seen / (seen + 2);
    for (size_t i = 0; i < count; i++)
        shares[i] = local * shares[i] + (1 - local) * known->shares[i];
    return choices_from_shares(known, shares, most_cost);
}
