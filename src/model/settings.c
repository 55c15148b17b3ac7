#include "model/model.h"

#include "base/number.h"

#include <string.h>

NetworkSettings network_settings_copy(const NetworkSettings *settings)
{
    NetworkSettings copy = *settings;
    copy.shapes = strings_copy(&settings->shapes);
    return copy;
}

bool network_settings_change(NetworkSettings *settings, const char *name, const char *value,
                             Error *error)
{
    bool automatic = strcasecmp(value, "auto") == 0;
    if (strcmp(name, "batch") == 0) {
        settings->batch = 0;
        return automatic || number_parse_integer(value, 1, INT32_MAX, &settings->batch, error) ||
               error_prefix(error, "batch");
    }
    if (strcmp(name, "type") == 0) {
        const Names floats = {"type", type_names.names, TYPE_F16 + 1};
        int type = automatic ? TYPE_F32 : names_require(&floats, value, error);
        settings->converted = !automatic;
        settings->type = (DataType)type;
        return type >= 0;
    }
    const char *equals = strrchr(value, '=');
    Shape shape;
    if (automatic)
        strings_free(&settings->shapes);
    else
        strings_add(&settings->shapes, value);
    return automatic || shape_parse(equals ? equals + 1 : value, &shape, error);
}
