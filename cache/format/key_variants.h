// The keys and hashes under which different programs store one layer. Output calls a variant its
// "spelling".
#pragma once

#include "layer/layer.h"

typedef enum {
    KEY_VARIANT_CURRENT,
    KEY_VARIANT_FC_4D,      // a 2-D input of an fc, as OpenVINO presents it
    KEY_VARIANT_OLD_GROUPS, // a convolution with groups, as releases before 2020 hashed it
} KeyVariant;

extern const Names key_variant_names;

// A sentence for people about a key variant other than the current one, or NULL.
const char *key_variant_remark(KeyVariant key_variant);
// The layer with its 2-D input as BxFx1x1 in bfyx. Returns false unless it is such an fc.
bool key_variant_fc_4d(const Layer *layer, Layer *variant);
// The reverse: the 2-D layer that a key also serves. Returns false when there is none.
bool key_variant_fc_2d(const Layer *variant, Layer *layer);
// The text that is hashed; NULL if the layer has no such key variant. The caller frees it.
char *key_variant_params(const Layer *layer, KeyVariant key_variant);
// Its hash, or 0.
uint64_t key_variant_hash(const Layer *layer, KeyVariant key_variant);

// A hash has a layer's bias and activation, which its key lacks. These are the forms that real
// caches have, the commonest first: each activation with a bias, and then without.
enum { EPILOGUE_ACTIVATIONS = 8, EPILOGUE_FORMS = 2 * EPILOGUE_ACTIVATIONS };
void key_variant_set_epilogue(Layer *layer, size_t form);
