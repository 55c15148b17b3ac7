#include "select/reason.h"

#include "layer/features.h"

#include <string.h>

static const char *const checks[] = {
    "features",           "device",
    "input_type",         "output_type",
    "weights_type",       "output_weights_type",
    "input_layout",       "output_layout",
    "weights_layout",     "output_weights_layout",
    "implementation_map", "constraint",
    "resources",          "denied",
};
const Names check_names = NAMES("check", checks);

bool reasons_add(Reasons *reasons, int check, const char *layer_has, const char *kernel_supports,
                 const char *format, ...)
{
    if (!reasons)
        return false;
    Text message = {0};
    text_printf_arguments(&message, format);
    vector_push(reasons,
                (Reason){check, text_take(&message), xstrdup(layer_has), xstrdup(kernel_supports)});
    return false;
}

static void describe_features(uint64_t missing, const Layer *layer, const Device *device,
                              Text *text)
{
    for (Feature feature = 0; feature < FEATURE_COUNT; feature++) {
        if (!(missing & BIT(feature)))
            continue;
        text_printf(text, "%s%s (", text->length ? ", " : "doesn't support ",
                    feature_names.names[feature]);
        features_require(layer, device_has(device, CAPABILITY_FP16), feature, text);
        text_append(text, ")");
    }
}

static void describe_capabilities(uint64_t missing, const Device *device, Text *text)
{
    for (Capability capability = 0; capability < CAPABILITY_COUNT; capability++)
        if (missing & BIT(capability))
            text_printf(text, "%s%s (%s)", text->length ? ", " : "needs ",
                        capability_names.names[capability], capability_origin(capability));
    text_printf(text, ", which %s lacks", device->name);
}

void reasons_add_key_failures(Reasons *reasons, const ParamsKey *kernel, const Layer *layer,
                              const Device *device)
{
    ParamsKey required = params_key_of_layer(layer, device);
    uint32_t failures = params_key_failures(kernel, &required);
    for (KeyPart part = 0; part < KEY_PART_COUNT; part++) {
        if (!(failures & BIT(part)))
            continue;
        uint64_t has = required.sets[part], supports = kernel->sets[part];
        Text has_text = {0}, supports_text = {0}, message = {0};
        names_append_set(params_key_names(part), part == KEY_FEATURES ? has & ~supports : has,
                         &has_text);
        names_append_set(params_key_names(part), supports, &supports_text);
        if (part == KEY_FEATURES) {
            describe_features(has & ~supports, layer, device, &message);
        } else if (part == KEY_CAPABILITIES) {
            describe_capabilities(supports & ~has, device, &message);
        } else {
            text_printf(&message, "the %s", checks[part]);
            for (char *at; (at = strchr(message.data, '_'));)
                *at = ' ';
            text_printf(&message, " is %s; the kernel supports %s", has_text.data,
                        supports_text.data);
        }
        vector_push(reasons, (Reason){(int)part, text_take(&message), text_take(&has_text),
                                      text_take(&supports_text)});
    }
}

char *reasons_join(const Reasons *reasons)
{
    Text text = {0};
    vector_each (reason, reasons) {
        text_separate(&text, "; ");
        text_append(&text, reason->message);
    }
    return text_take(&text);
}

cJSON *reasons_to_json(const Reasons *reasons)
{
    cJSON *list = cJSON_CreateArray();
    vector_each (reason, reasons) {
        cJSON *object = json_append_object(list);
        json_add_string(object, "check", checks[reason->check]);
        json_add_string(object, "message", reason->message);
        json_add_string(object, "layer_has", reason->layer_has);
        json_add_string(object, "kernel_supports", reason->kernel_supports);
    }
    return list;
}

void reasons_free(Reasons *reasons)
{
    vector_each (reason, reasons) {
        free(reason->message);
        free(reason->layer_has);
        free(reason->kernel_supports);
    }
    vector_free(reasons);
}
