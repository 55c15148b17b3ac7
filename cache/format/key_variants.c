#include "cache/format/key_variants.h"

#include "base/hash.h"
#include "layer/identity.h"

static const char *const spellings[] = {"current", "fc-4d", "old-groups"};
const Names key_variant_names = NAMES("spelling", spellings);

const char *key_variant_remark(KeyVariant key_variant)
{
    static const char *const remarks[] = {
        NULL,
        "the entry spells the 2-D input as BxFx1x1 in bfyx, as OpenVINO presents it",
        "the entry spells the groups as releases before 2020 did, so today's OpenVINO can't reach "
        "it",
    };
    return remarks[key_variant];
}

bool key_variant_fc_4d(const Layer *layer, Layer *variant)
{
    if (layer->kind != KIND_FC || layer->inputs[0].layout != LAYOUT_BF)
        return false;
    *variant = *layer;
    variant->inputs[0].rank = 4;
    variant->inputs[0].layout = LAYOUT_BFYX;
    return true;
}

bool key_variant_fc_2d(const Layer *variant, Layer *layer)
{
    const Tensor *input = &variant->inputs[0];
    if (variant->kind != KIND_FC || input->layout != LAYOUT_BFYX)
        return false;
    *layer = *variant;
    layer->inputs[0].layout = LAYOUT_BF;
    // It is refused unless it spans 1 in y and x.
    return layer_complete(layer, IGNORE_ERROR);
}

char *key_variant_params(const Layer *layer, KeyVariant key_variant)
{
    return key_variant == KEY_VARIANT_OLD_GROUPS ? identity_old_params(layer)
                                                 : identity_params(layer);
}

uint64_t key_variant_hash(const Layer *layer, KeyVariant key_variant)
{
    SCOPED char *params = key_variant_params(layer, key_variant);
    return params ? hash_string(HASH_START, params) : 0;
}

void key_variant_set_epilogue(Layer *layer, size_t form)
{
    static const Activation activations[EPILOGUE_ACTIVATIONS] = {
        {ACT_NONE},        {ACT_RELU},    {ACT_LEAKY}, {ACT_CLAMP, 0, 6},
        {ACT_LEAKY, 0.1f}, {ACT_SIGMOID}, {ACT_TANH},  {ACT_ELU, 1},
    };
    layer->activation = activations[form % EPILOGUE_ACTIVATIONS];
    layer->bias = form < EPILOGUE_ACTIVATIONS ? BIAS_PER_FEATURE : BIAS_NONE;
}
