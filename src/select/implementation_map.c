#include "select/implementation_map.h"

#include "layer/kind.h"

bool implementation_exists(const Catalog *catalog, LayerKind kind, DataType type, Layout layout)
{
    vector_each (kernel, &catalog->kernels) {
        const uint64_t *sets = (*kernel)->key.sets;
        bool takes_format =
            sets[KEY_INPUT_TYPES] & BIT(type) && sets[KEY_INPUT_LAYOUTS] & WIDE_BIT(layout);
        if ((*kernel)->kinds & BIT(kind) && (takes_format || kind_table[kind]->ignores_format))
            return true;
    }
    return false;
}

bool implementation_check(const Catalog *catalog, const Layer *concrete)
{
    const Tensor *input = &concrete->inputs[0];
    return implementation_exists(catalog, concrete->kind, input->type, input->layout);
}

bool implementation_check_io_eq(const Catalog *catalog, const Layer *concrete)
{
    const Tensor *output = &concrete->output;
    return implementation_exists(catalog, concrete->kind, output->type, output->layout);
}

ParamsKey implementation_merged_key(const Catalog *catalog, LayerKind kind)
{
    ParamsKey merged = {0};
    uint64_t all_need = UINT64_MAX;
    vector_each (kernel, &catalog->kernels) {
        if ((*kernel)->kinds & BIT(kind)) {
            merged = params_key_merge(&merged, &(*kernel)->key);
            all_need &= (*kernel)->key.sets[KEY_CAPABILITIES];
        }
    }
    merged.sets[KEY_CAPABILITIES] &= all_need;
    return merged;
}

uint64_t implementation_layouts(const Catalog *catalog, LayerKind kind, DataType type)
{
    uint64_t layouts = 0;
    for (Layout layout = 0; layout < layout_names.count; layout++)
        if (layout != LAYOUT_ANY && implementation_exists(catalog, kind, type, layout) &&
            (layout < LAYOUT_ANY || !kind_table[kind]->ignores_format))
            layouts |= WIDE_BIT(layout);
    return layouts;
}
