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

// A layer's spec reads back as the same layer, and so does each variant's key.
static void check_layer(const Layer *layer)
{
    Error error;
    Layer again;
    char *spec = spec_format(layer);
    bool parses = spec_parse(spec, &again, &error);
    assert(parses);
    assert_same(spec, spec_format(&again));
    Variants variants;
    variants_of(layer, &variants);
    for (size_t i = 0; i < variants.count; i++) {
        char *key = identity_key(&variants.items[i]);
        parses = identity_parse_key(NULL, key, &again, &error);
        assert(parses);
        assert_same(key, identity_key(&again));
        free(identity_params(&variants.items[i]));
    }
}

void fuzz_layers(const Text *input)
{
    Error error;
    LayerList layers = {0};
    layers_file_parse(text_view(input), "input", &layers, &error);
    vector_each (named, &layers)
        check_layer(&named->layer);
    layer_list_free(&layers);
}

void fuzz_key(const Text *input)
{
    Error error;
    Layer layer;
    if (identity_parse_key(NULL, text_view(input), &layer, &error))
        check_layer(&layer);
}
