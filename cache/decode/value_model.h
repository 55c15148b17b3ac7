// A statistical model of one kind of layer: the values that each trait takes, and how
// often. It starts from what networks in general are like, and learns from each layer found.
#pragma once

#include "base/map.h"
#include "cache/decode/hash_step.h"
#include "cache/decode/traits.h"

// A value's cost is COST_PER_BIT times -log2 of its probability, so the costs of traits add.
enum { COST_PER_BIT = 2, MOST_COST = 255 };

typedef struct {
    TraitValue value;
    double prior, seen;
    // Its text: of an activation, with the kind; of a form's output; of a window.
    HashStep *hash_step;
} WeightedValue;

typedef struct {
    const TraitValue *value;
    const HashStep *hash_step;
    int cost;
} CostedValue;

// The cheapest first.
typedef VECTOR(CostedValue) CostedValues;

typedef struct {
    VECTOR(WeightedValue) values;
    Map positions;
    double *shares;       // of each value, since value_model_weigh
    CostedValues choices; // the same, as costs
} TraitValueModel;

// A layer seen, as a position in each trait's values.
typedef struct {
    uint32_t values[TRAIT_COUNT];
} SeenLayer;

// The layers whose input or output has one size. They tend to come from the same networks.
typedef struct {
    VECTOR(uint32_t) seen_layers;
} SizeGroup;

typedef struct {
    LayerKind kind;
    TraitValueModel traits[TRAIT_COUNT];
    VECTOR(SeenLayer) seen_layers;
    VECTOR(SizeGroup) size_groups; // by the position of the size
} ValueModel;

// For KIND_CONV or KIND_FC, with the priors.
void value_model_init(ValueModel *model, LayerKind kind);
void value_model_free(ValueModel *model);
// Raises a value's prior, counted in layers seen, and returns its position.
uint32_t value_model_expect(ValueModel *model, Trait trait, const TraitValue *value, double prior);
// Ignores a layer of another kind.
void value_model_observe(ValueModel *model, const Layer *layer);
// Brings the shares and choices up to date. Those made before are no longer valid.
void value_model_weigh(ValueModel *model);
// The trait's choices up to a cost, leaning towards what the size group has shown. The caller frees
// them.
CostedValues value_model_choices_at(const ValueModel *model, const SizeGroup *size_group,
                                    Trait trait, int most_cost);

int cost_of_share(double share);
void choices_sort(CostedValues *choices);
// For a layer that may be depthwise: its bias in the old key variant, for groups of 1 to 8 outputs.
void choices_add_old_biases(CostedValues *biases);
// In priors.c.
void value_model_add_priors(ValueModel *model);
