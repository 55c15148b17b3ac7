// The ways in which one layer may be spelt in a cache.
#pragma once

#include "base/names.h"
#include "layer/layer.h"

typedef enum {
    SPELLING_CURRENT,
    SPELLING_FC_4D,      // a 2-D input of an fc, as OpenVINO presents it
    SPELLING_OLD_GROUPS, // a convolution with groups, as releases before 2020 hashed it
} Spelling;

extern const Names spelling_names;

// A sentence for people about a spelling other than the current one, or NULL.
const char *spelling_remark(Spelling spelling);
// The layer with its 2-D input as BxFx1x1 in bfyx. Returns false unless it is such an fc.
bool spelling_fc_4d(const Layer *layer, Layer *spelt);
// The reverse: the 2-D layer that a key also serves. Returns false when there is none.
bool spelling_fc_2d(const Layer *spelt, Layer *layer);
// The text that is hashed; NULL if the layer has no such spelling. The caller frees it.
char *spelling_params(const Layer *layer, Spelling spelling);
// Its hash, or 0.
uint64_t spelling_hash(const Layer *layer, Spelling spelling);

// A hash has a layer's bias and activation, which its key lacks. These are the forms that real
// caches have, the commonest first: each activation with a bias, and then without.
enum { EPILOGUE_ACTIVATIONS = 8, EPILOGUE_FORMS = 2 * EPILOGUE_ACTIVATIONS };
void spelling_set_epilogue(Layer *layer, size_t form);
