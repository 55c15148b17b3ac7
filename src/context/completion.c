#include "context/completion.h"

#include "context/problems.h"
#include "context/rows.h"
#include "layer/spec.h"
#include "model/layers_file.h"
#include "openvino/candidates.h"

void completion_offer(const char *word, const char *prefix, Strings *matches)
{
    if (text_starts_with(word, prefix) && !strings_contain(matches, word))
        strings_add(matches, word);
}

static void offer_all(const Strings *words, const char *prefix, Strings *matches)
{
    vector_each (word, words)
        completion_offer(*word, prefix, matches);
}

static void offer_fields(LayerKind kind, const char *prefix, Strings *matches)
{
    SCOPED_STRINGS Strings fields = {0};
    spec_field_names(kind, &fields);
    vector_each (field, &fields) {
        SCOPED char *word = xasprintf("%s=", *field);
        completion_offer(word, prefix, matches);
    }
}

void complete_layer(const Context *context, const Strings *words, const char *prefix,
                    Strings *matches)
{
    if (context_row_kind(context) != ROWS_LAYERS) {
        offer_all(context_row_names(context), prefix, matches);
        return;
    }
    for (size_t i = 1; i < words->count; i++) {
        int kind = names_find(&kind_names, words->items[i]);
        if (kind >= 0) {
            offer_fields((LayerKind)kind, prefix, matches);
            return;
        }
    }
    vector_each (named, &context->layers)
        if (text_starts_with(named->name, prefix))
            strings_add(matches, named->name);
}

static void offer_plugin_kernels(Context *context, const char *prefix, Strings *matches)
{
    static const char *const kinds[] = {"CONVOLUTION", "FULLY_CONNECTED"};
    const OvInstallation *installation = context_openvino(context, IGNORE_ERROR);
    for (size_t i = 0; installation && i < COUNT_OF(kinds); i++) {
        SCOPED_STRINGS Strings names = {0};
        openvino_kernel_names(installation, kinds[i], &names, IGNORE_ERROR);
        offer_all(&names, prefix, matches);
    }
}

void complete_kernel(Context *context, const char *prefix, Strings *matches)
{
    if (context_problems(context)) {
        vector_each (problem, &context_problems(context)->problems)
            vector_each (stage, &(*problem)->program.kernel->stages)
                completion_offer(stage->entry, prefix, matches);
        return;
    }
    if (context->openvino.selected) {
        offer_plugin_kernels(context, prefix, matches);
        return;
    }
    const Catalog *catalog = context_catalog(context, IGNORE_ERROR);
    if (catalog)
        vector_each (kernel, &catalog->kernels)
            completion_offer((*kernel)->name, prefix, matches);
}

void complete_device(const Context *context, const char *prefix, Strings *matches)
{
    SCOPED_STRINGS Strings indices = {0};
    vector_each (device, &context->devices) {
        if ((*device)->index >= 0)
            strings_printf(&indices, "%d", (*device)->index);
        if (*prefix)
            completion_offer((*device)->name, prefix, matches);
    }
    offer_all(&indices, prefix, matches);
    if (!text_starts_with(prefix, "pro"))
        return;
    DeviceList profiles = device_bundled_profiles();
    vector_each (profile, &profiles)
        completion_offer((*profile)->profile_path, prefix, matches);
    device_list_free(&profiles);
}

void complete_example(const char *prefix, Strings *matches)
{
    SCOPED_STRINGS Strings examples = {0};
    if (text_starts_with(prefix, "exa"))
        layers_file_examples(&examples);
    offer_all(&examples, prefix, matches);
}
