// A convolution or an fc taken apart into traits that vary on their own, for the search to combine.
#pragma once

#include "cache/decode/hash_step.h"
#include "layer/layer.h"

typedef enum {
    TRAIT_SIZE,
    TRAIT_BATCH,
    TRAIT_FORM,
    TRAIT_ACTIVATION,
    TRAIT_WINDOW,
    TRAIT_IN_FEATURES,
    TRAIT_OUT_FEATURES,
    TRAIT_OUT_MARGIN,
    TRAIT_BIAS,
    TRAIT_COUNT,
} Trait;

// A buffer's padding in y and x.
typedef struct {
    Pair before, after;
} BufferPadding;

typedef struct {
    int64_t count, before, after; // padding in f: the tensor is part of a concatenation
} FeatureRange;

static inline bool features_are_part(const FeatureRange *features)
{
    return features->before || features->after;
}

typedef struct {
    DataType type, out_type;
    Layout layout, out_layout;
} TensorForm;

// Besides these, a positive number is what the old key variant gives: the outputs of one group.
enum { BIAS_EACH_FEATURE = 0, BIAS_ABSENT = -1 };

// One trait's value. Values are compared as bytes, so each starts as zeros.
typedef union {
    struct {
        Window window;
        BufferPadding margin; // of the input, which follows from the window as a rule
    } filter;
    Pair size; // of the input
    int64_t batch, bias;
    TensorForm form;
    Activation activation;
    FeatureRange features;
    BufferPadding margin;
} TraitValue;

// Returns false for a layer that the search doesn't cover.
bool traits_of(const Layer *layer, TraitValue values[TRAIT_COUNT]);
// Returns false when they make no possible layer.
bool traits_to_layer(LayerKind kind, const TraitValue *const values[TRAIT_COUNT], Layer *layer);
Tensor traits_tensor(Layout layout, int64_t batch, FeatureRange features, Pair size,
                     BufferPadding margin);
// Zero where the window doesn't fit.
Pair traits_output_size(Pair size, const Window *window);

// The two parts of a tensor's parameter text. The second returns where its size in f starts.
void short_text_add_form(ShortText *buffer, DataType type, Layout layout);
size_t short_text_add_dimensions(ShortText *buffer, const Tensor *tensor);
