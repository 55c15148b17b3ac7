// Layer files and cache keys.
#include "targets.h"

#include "layer/identity.h"
#include "layer/spec.h"
#include "layer/variants.h"
#include "model/layers_file.h"

#include <assert.h>
#include <string.h>

static void assert_same(char *a, char *b)
{
    assert(strcmp(a, b) == 0);
    free(a);
    free(b);
}

// Neither its key nor its spec loses anything that its identities hold.
static void check_concrete(const Layer *layer)
{
    Error error;
    Layer again;
    char *key = identity_key(layer), *spec = spec_format(layer);
    bool parses = identity_parse_key(identity_kind(layer), key, &again, &error);
    assert(parses);
    assert_same(xstrdup(key), identity_key(&again));
    parses = spec_parse(spec, &again, &error);
    assert(parses);
    assert_same(key, identity_key(&again));
    assert_same(identity_params(layer), identity_params(&again));
    const int64_t *size = layer->output.size;
    Strides strides = tensor_strides(&layer->output);
    assert(strides_index(&strides, size[0] - 1, size[1] - 1, size[2] - 1, size[3] - 1) <
           strides.elements);
    free(identity_old_params(layer));
    free(spec);
}

// `from` is any layer of the same kind, with no more inputs.
static void check_difference(const Layer *from, const Layer *to)
{
    Error error;
    Layer changed;
    char *changes = spec_difference(from, to);
    bool applies = spec_change(from, changes, &changed, &error);
    assert(applies);
    assert_same(spec_format(&changed), spec_format(to));
    free(changes);
}

static void check_layer(const Layer *layer)
{
    Variants variants;
    variants_of(layer, &variants);
    check_concrete(&variants.items[0]);
    if (variants.count > 1)
        check_concrete(&variants.items[variants.count - 1]);
    check_difference(layer, &variants.items[variants.count - 1]);
    assert(layer_flops(layer) >= 0 && layer_bytes_moved(layer) > 0);
    free(spec_summary(layer));
}

// Saved over `old`, the layers read back the same.
static void check_saved(const LayerList *layers, const char *old)
{
    Error error;
    LayerList again = {0};
    char *text = layers_file_format(layers, old);
    bool parses = layers_file_parse(text, "saved", &again, &error);
    assert(parses && again.count == layers->count);
    assert_same(layers_file_format(layers, ""), layers_file_format(&again, ""));
    layer_list_free(&again);
    free(text);
}

void fuzz_layers(const Text *input)
{
    Error error;
    LayerList layers = {0};
    if (layers_file_parse(text_view(input), "input", &layers, &error) && layers.count) {
        // One layer of each input, since a check takes far longer than a parse.
        Layer *first = &layers.items[0].layer, *last = &vector_last(&layers)->layer;
        check_layer(last);
        if (first->kind == last->kind && first->input_count <= last->input_count)
            check_difference(first, last);
        *first = *last;
        check_saved(&layers, text_view(input));
    }
    layer_list_free(&layers);
}

void fuzz_key(const Text *input)
{
    Error error;
    Layer layer;
    if (identity_parse_key(NULL, text_view(input), &layer, &error))
        check_layer(&layer);
}
