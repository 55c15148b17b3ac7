// What the search believes about one kind of layer: the values that each trait takes, and how
// often. It starts from what networks in general are like, and learns from each layer found.
#pragma once

#include "base/map.h"
#include "cache/decode/hash_step.h"
#include "cache/decode/traits.h"

// A value's cost is COST_PER_BIT times the bits of surprise at it, so the costs of traits add.
enum { COST_PER_BIT = 2, MOST_COST = 255 };

typedef struct {
    TraitValue value;
    double prior, seen;
    Piece *piece; // its text: of an activation, with the kind; of a form's output; of a window
} Known;

typedef struct {
    const TraitValue *value;
    const Piece *piece;
    int cost;
} Choice;

// The cheapest first.
typedef VECTOR(Choice) Choices;

typedef struct {
    VECTOR(Known) values;
    Map positions;
    double *shares;  // of each value, since lore_weigh
    Choices choices; // the same, as costs
} TraitLore;

// A layer seen, as a position in each trait's values.
typedef struct {
    uint32_t values[TRAIT_COUNT];
} Sighting;

// The layers whose input or output has one size. They tend to come from the same networks.
typedef struct {
    VECTOR(uint32_t) sightings;
} Site;

typedef struct {
    LayerKind kind;
    TraitLore traits[TRAIT_COUNT];
    VECTOR(Sighting) sightings;
    VECTOR(Site) sites; // by the position of the size
} Lore;

// For KIND_CONV or KIND_FC, with the priors.
void lore_init(Lore *lore, LayerKind kind);
void lore_free(Lore *lore);
// Raises a value's prior, counted in layers seen, and returns its position.
uint32_t lore_expect(Lore *lore, Trait trait, const TraitValue *value, double prior);
// Ignores a layer of another kind.
void lore_observe(Lore *lore, const Layer *layer);
// Brings the shares and choices up to date. Those made before are no longer valid.
void lore_weigh(Lore *lore);
// The trait's choices up to a cost, leaning towards what the site has shown. The caller frees them.
Choices lore_choices_at(const Lore *lore, const Site *site, Trait trait, int most_cost);

int cost_of_share(double share);
void choices_sort(Choices *choices);
// For a layer that may be depthwise: its bias in the old spelling, for groups of 1 to 8 outputs.
void choices_add_old_biases(Choices *biases);
// In priors.c.
void lore_add_priors(Lore *lore);
