// The file of probed candidates, and the source that OpenVINO generates.
#include "targets.h"

#include "openvino/candidates.h"
#include "openvino/kernel_source.h"

#include <assert.h>
#include <string.h>

static char *rewrite(const char *text)
{
    OvCandidates *known = xcalloc(1, sizeof *known);
    openvino_candidates_parse(known, text);
    vector_each (of_key, &known->keys)
        vector_each (candidate, &of_key->candidates)
            assert(candidate->configs.items[0].index == -1 &&
                   vector_last(&candidate->configs)->index < candidate->probed);
    char *written = openvino_candidates_text(known);
    openvino_candidates_free(known);
    return written;
}

void fuzz_openvino_candidates(const Text *input)
{
    char *first = rewrite(text_view(input)), *second = rewrite(first);
    assert(strcmp(first, second) == 0);
    free(first);
    free(second);
}

void fuzz_openvino_source(const Text *input)
{
    Strings names = kernel_source_entry_points(text_view(input));
    for (size_t i = 0; i < names.count && i < 8; i++) {
        Strings macros = kernel_source_macros(text_view(input), names.items[i]);
        cJSON *row = cJSON_CreateObject();
        json_add_strings(row, "macros", &macros);
        OvLayer layer = openvino_layer_from_row(row, NULL, 0);
        assert(!layer.key == !!openvino_cache_use_reason(layer.cache_use));
        free(openvino_tensor_text(&layer.input));
        openvino_layer_free(&layer);
        cJSON_Delete(row);
        strings_free(&macros);
    }
    strings_free(&names);
}
