#include "openvino/run_comparison.h"

static void find_changes(RunComparison *comparison, size_t a_count, const long *matches)
{
    const ComparedLayer *layers = comparison->layers.items;
    comparison->changes = layer_changes_find(layers, a_count, layers ? layers + a_count : NULL,
                                             comparison->layers.count - a_count, matches);
}

RunComparison run_comparison_of_compiles(const OvCompiled *a, const OvCompiled *b)
{
    RunComparison comparison = {0};
    for (int i = 0; i < 2; i++) {
        vector_each (layer, &(i ? b : a)->layers) {
            char *output = openvino_tensor_text(&layer->output);
            vector_push(&comparison.outputs, output);
            vector_push(&comparison.layers,
                        (ComparedLayer){layer->name, layer->kernel, layer->config, output,
                                        layer->time_us, layer->spread_us});
        }
    }
    SCOPED long *matches = openvino_match_layers(a, b);
    find_changes(&comparison, a->layers.count, matches);
    return comparison;
}

RunComparison run_comparison_of_counters(OvCounters *a, OvCounters *b)
{
    RunComparison comparison = {0};
    for (int i = 0; i < 2; i++) {
        OvCounters *side = i ? b : a;
        openvino_counters_drop_idle(side);
        vector_each (layer, &side->layers)
            vector_push(&comparison.layers,
                        (ComparedLayer){layer->name, layer->kernel, layer->precision, layer->output,
                                        layer->time_us});
    }
    SCOPED long *matches = openvino_counters_match(a, b);
    find_changes(&comparison, a->layers.count, matches);
    return comparison;
}

void run_comparison_free(RunComparison *comparison)
{
    vector_free(&comparison->changes);
    vector_free(&comparison->layers);
    strings_free(&comparison->outputs);
}
