#include "command/tune/options.h"

#include "base/number.h"

#include <string.h>

bool share_option(const Invocation *invocation, const char *option, double *share, Error *error)
{
    const char *value = invocation_value(invocation, option);
    if (!value)
        return true;
    bool percent = text_ends_with(value, "%");
    SCOPED char *number = xstrndup(value, strlen(value) - percent);
    bool ok = number_parse_real(number, share, error) && *share >= 0;
    *share /= percent || *share > 1 ? 100 : 1;
    return ok || error_set(error, ERROR_USAGE, "--%s takes a share such as 10%%, not '%s'", option,
                           value);
}

void list_option(const Invocation *invocation, const char *option, Strings *values)
{
    SCOPED_STRINGS Strings uses = {0};
    invocation_values(invocation, option, &uses);
    vector_each (use, &uses) {
        SCOPED_STRINGS Strings parts = strings_split(*use, ",");
        vector_each (part, &parts)
            strings_add(values, text_trim(*part));
    }
}

bool set_option(const Invocation *invocation, const char *option, const Names *names, uint32_t *set,
                Error *error)
{
    SCOPED_STRINGS Strings words = {0};
    list_option(invocation, option, &words);
    int position = 0;
    for (size_t i = 0; position >= 0 && i < words.count; i++)
        if ((position = names_require(names, words.items[i], error)) >= 0)
            *set = (i ? *set : 0) | BIT(position);
    return position >= 0 || error_prefix(error, "--%s", option);
}

bool kernel_option(const Invocation *invocation, const Catalog *catalog, Strings *patterns,
                   Error *error)
{
    invocation_values(invocation, "kernel", patterns);
    vector_each (pattern, patterns)
        if (!catalog_check_pattern(catalog, *pattern, error))
            return error_prefix(error, "--kernel");
    return true;
}

static bool add_named_devices(Context *context, const char *name, DeviceChoices *devices,
                              Error *error)
{
    bool all = strcasecmp(name, "all") == 0;
    const Device *named = context_find_device(context, all ? "0" : name, error);
    if (!named)
        return error_prefix(error, "--devices");
    if (named->profile_path)
        return error_set(error, ERROR_DEVICE, "--devices: %s is a profile, which can't run kernels",
                         name);
    vector_each (device, &context->devices)
        if (*device == named || (all && !(*device)->profile_path))
            vector_push(devices, *device);
    return true;
}

bool devices_option(Context *context, const Invocation *invocation, DeviceChoices *devices,
                    Error *error)
{
    if (!invocation_has(invocation, "devices")) {
        vector_push(devices, invocation_has(invocation, "dry-run")
                                 ? context_device(context, error)
                                 : context_real_device(context, error));
        return *vector_last(devices);
    }
    SCOPED_STRINGS Strings names = {0};
    list_option(invocation, "devices", &names);
    vector_each (name, &names)
        if (!add_named_devices(context, *name, devices, error))
            return false;
    return true;
}
