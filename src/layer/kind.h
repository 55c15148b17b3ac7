// What sets one kind of layer apart. Each file in kinds/ fills one of these, and EACH_KIND in
// layer.h lists them. Other code asks for a property here rather than for a kind by name.
#pragma once

#include "base/random.h"
#include "layer/features.h"
#include "layer/field.h"
#include "layer/variants.h"

enum { NO_AXIS = -1 };

typedef enum {
    OUTPUT_RANK_OF_INPUT, // unless it has rows or columns, which make it 4-D
    OUTPUT_RANK_2,        // BxF, whatever the input is
    OUTPUT_RANK_STATED,   // a field gives the whole shape
} OutputRank;

typedef struct {
    // Every kind has these.

    const char *section;         // of a cache: "POOLING"
    const char *kernel_template; // where `kernel new` starts: under kernels/, * for the extension
    int least_inputs, most_inputs;
    // Those between the inputs' shapes and `act`, in the order of output, and then one without a
    // name. Specs and keys are stored, so the order is too.
    const Field *fields;
    // Sets the output's sizes from the inputs, which are complete, or refuses the layer.
    bool (*shape)(Layer *layer, Error *error);
    double (*flops)(const Layer *layer);
    // The output's axis that has the entries of an input's, one for one, or NO_AXIS where they are
    // mixed. It tells whether a model's batch can be changed.
    int (*output_axis)(const Layer *layer, Axis axis);

    // Each of the rest is left out where it doesn't apply.

    LayerMode modes[MODE_COUNT]; // set with MODES; the first is the default
    int mode_count;
    // Of the members of Layer that only this kind has. Layers of every kind get them.
    void (*set_defaults)(Layer *layer);
    // Refuses what only the complete output shows to be impossible.
    bool (*check)(const Layer *layer, Error *error);
    // See layer_weights_shape. Only a kind that has weights has it.
    void (*weights_shape)(const Layer *layer, int64_t shape[4]);
    // Where the second input may take the weights' place, and moves the residual one further.
    bool (*has_weights)(const Layer *layer);
    // Appends the sizes for spec_summary, where features and pixels wouldn't describe the layer.
    void (*summarize)(const Layer *layer, Text *text);
    // As features_require, for what doesn't follow from the tensors and the shared fields.
    bool (*needs_feature)(const Layer *layer, Feature feature, Text *why);
    // Adds to the variants that layout=any has for every kind, which are one for each layout.
    void (*add_variants)(const Layer *layer, Variants *variants);
    // For `kernel check`: sets the fields but the mode, and the further inputs, from a case's
    // parameters (case_params.h). Whatever no parameter covers is drawn from `random`.
    void (*sample)(Layer *layer, const int64_t *params, Random *random);

    // Where OpenVINO has a key for the kind: appends what follows the tensors, and returns true.
    // Otherwise the fields follow them.
    bool (*append_openvino_key)(const Layer *layer, Text *key);
    const char *transposed_section; // in place of `section`, for transposed=yes

    OutputRank output_rank;
    int residual_input;   // see layer_is_residual; the first input never is one
    int index_input;      // it holds positions in the first input, and so is i32 by default
    int mask_input;       // it is f32, since the lowest float would be minus infinity in f16
    bool mixes_types;     // each input has a field for its type
    bool takes_integers;  // a model's i32 tensors may pass through it
    bool windowed;        // a Window slides over the first input
    bool joins_inputs;    // no further input's shape follows from the first's
    bool broadcasts;      // inputs are repeated up to the output's shape
    bool keeps_order;     // it reads all of its input, and each element keeps its logical position
    bool ignores_format;  // clDNN's implementation map has it for every type and layout
    bool only_activates;  // so its key holds the activation, and `kernel check` seeks them all
    bool converts_layout; // so `kernel check` mostly gives the output another layout
    bool quantizes;       // it always has the scales and zero points of layer/quantized.h
    bool matrix_sized;    // `kernel check` draws many features and samples, and few pixels
    bool takes_views;     // its tensors may be strided views
    // Its tensors are stacks of matrices along b and f, and it sums over further inputs' rows.
    bool multiplies_matrices;
} KindInfo;

#define MODES(...) \
    .modes = {__VA_ARGS__}, .mode_count = sizeof((LayerMode[]){__VA_ARGS__}) / sizeof(LayerMode)

#define DECLARE_KIND(constant, name) extern const KindInfo name##_kind;
EACH_KIND(DECLARE_KIND)

extern const KindInfo *const kind_table[KIND_COUNT];

static inline const KindInfo *kind_of(const Layer *layer)
{
    return kind_table[layer->kind];
}
