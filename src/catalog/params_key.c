#include "catalog/params_key.h"

#include "layer/features.h"
#include "layer/quantized.h"

static const char *const parts[] = {
    "features",        "needs",
    "input_types",     "output_types",
    "weights_types",   "output_weights_types",
    "input_layouts",   "output_layouts",
    "weights_layouts", "output_weights_layouts",
};
const Names key_part_names = NAMES("field", parts);

const Names *params_key_names(KeyPart part)
{
    return part == KEY_FEATURES         ? &feature_names
           : part == KEY_CAPABILITIES   ? &capability_names
           : part < KEY_INPUT_LAYOUTS   ? &type_names
           : part < KEY_WEIGHTS_LAYOUTS ? &layout_names
                                        : &weights_layout_names;
}

ParamsKey params_key_of_layer(const Layer *concrete, const Device *device)
{
    // It names no weights layout, since weights can be reordered.
    ParamsKey key = {{
        [KEY_FEATURES] = features_of(concrete, device_has(device, CAPABILITY_FP16)),
        [KEY_CAPABILITIES] = device->capabilities,
        [KEY_OUTPUT_TYPES] = BIT(concrete->output.type),
        [KEY_WEIGHTS_TYPES] = layer_has_weights(concrete) ? BIT(layer_weights_type(concrete)) : 0,
        [KEY_OUTPUT_LAYOUTS] = WIDE_BIT(concrete->output.layout),
    }};
    for (int i = 0; i < layer_data_inputs(concrete); i++) {
        // A quantised layer's residual has the output's type, whatever the kernel multiplies.
        if (i == 0 || !concrete->quantized)
            key.sets[KEY_INPUT_TYPES] |= BIT(concrete->inputs[i].type);
        key.sets[KEY_INPUT_LAYOUTS] |= WIDE_BIT(concrete->inputs[i].layout);
    }
    return key;
}

ParamsKey params_key_merge(const ParamsKey *a, const ParamsKey *b)
{
    ParamsKey merged;
    for (KeyPart part = 0; part < KEY_PART_COUNT; part++)
        merged.sets[part] = a->sets[part] | b->sets[part];
    return merged;
}

uint32_t params_key_failures(const ParamsKey *kernel, const ParamsKey *layer)
{
    uint32_t failures = 0;
    for (KeyPart part = 0; part < KEY_PART_COUNT; part++) {
        uint64_t supported = kernel->sets[part], has = layer->sets[part];
        bool passes = part == KEY_CAPABILITIES   ? !(supported & ~has)
                      : part < KEY_INPUT_LAYOUTS ? !(has & ~supported)
                                                 : (has & supported) || has == supported;
        failures |= passes ? 0 : BIT(part);
    }
    return failures;
}

cJSON *params_key_to_json(const ParamsKey *key)
{
    cJSON *object = cJSON_CreateObject();
    for (KeyPart part = 0; part < KEY_PART_COUNT; part++)
        json_add_set(object, parts[part], params_key_names(part), key->sets[part]);
    return object;
}
