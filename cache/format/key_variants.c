#include "cache/format/key_variants.h"

#include "base/hash.h"
#include "layer/identity.h"

static const char *const spellings[] = {"current", "fc-4d", "old-groups"};
const Names spelling_names = NAMES("spelling", spellings);

const char *spelling_remark(Spelling spelling)
{
    static const char *const remarks[] = {
        NULL,
        "the entry spells the 2-D input as BxFx1x1 in bfyx, as OpenVINO presents it",
        "the entry spells the groups as releases before 2020 did, so today's OpenVINO can't reach "
        "it",
    };
    return remarks[spelling];
}

bool spelling_fc_4d(const Layer *layer, Layer *spelt)
{
    if (layer->kind != KIND_FC || layer->inputs[0].layout != LAYOUT_BF)
        return false;
    *spelt = *layer;
    spelt->inputs[0].rank = 4;
    spelt->inputs[0].layout = LAYOUT_BFYX;
    return true;
}

bool spelling_fc_2d(const Layer *spelt, Layer *layer)
{
    const Tensor *input = &spelt->inputs[0];
    if (spelt->kind != KIND_FC || input->layout != LAYOUT_BFYX)
        return false;
    *layer = *spelt;
    layer->inputs[0].layout = LAYOUT_BF;
    // It is refused unless it spans 1 in y and x.
    return layer_complete(layer, &(Error){0});
}

char *spelling_params(const Layer *layer, Spelling spelling)
{
    return spelling == SPELLING_OLD_GROUPS ? identity_old_params(layer) : identity_params(layer);
}

uint64_t spelling_hash(const Layer *layer, Spelling spelling)
{
    char *params = spelling_params(layer, spelling);
    uint64_t hash = params ? hash_string(HASH_START, params) : 0;
    free(params);
    return hash;
}

void spelling_set_epilogue(Layer *layer, size_t form)
{
    static const Activation activations[EPILOGUE_ACTIVATIONS] = {
        {ACT_NONE},        {ACT_RELU},    {ACT_LEAKY}, {ACT_CLAMP, 0, 6},
        {ACT_LEAKY, 0.1f}, {ACT_SIGMOID}, {ACT_TANH},  {ACT_ELU, 1},
    };
    layer->activation = activations[form % EPILOGUE_ACTIVATIONS];
    layer->bias = form < EPILOGUE_ACTIVATIONS ? BIAS_PER_FEATURE : BIAS_NONE;
}
