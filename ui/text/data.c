#include "ui/text/data.h"

#include <stdio.h>

enum { ANY_TYPE = 0xFF, BOOL_TYPE = cJSON_False | cJSON_True };

static const char *log_path(void)
{
    return getenv("TUNESCOPE_FIELD_LOG");
}

bool data_is_checked(void)
{
    return log_path();
}

// The fields beside it tell which object it was.
static void report(const cJSON *object, const char *name, const char *fault)
{
    FILE *log = data_is_checked() ? fopen(log_path(), "ae") : NULL;
    if (!log)
        return;
    fprintf(log, "'%s' %s in {", name, fault);
    json_each (field, object)
        fprintf(log, "%s%s", field->string ? field->string : "?", field->next ? " " : "");
    fputs("}\n", log);
    fclose(log);
}

static const cJSON *check(const cJSON *object, const char *name, int types, bool required)
{
    const cJSON *field = json_get(object, name);
    if (!field && required)
        report(object, name, "is missing");
    else if (field && !(field->type & (types | cJSON_NULL)))
        report(object, name, "has another type");
    return object;
}

const cJSON *data_get(const cJSON *object, const char *name)
{
    return json_get(check(object, name, ANY_TYPE, true), name);
}

const char *data_string(const cJSON *object, const char *name)
{
    return json_string(check(object, name, cJSON_String, true), name);
}

double data_number(const cJSON *object, const char *name)
{
    return json_number(check(object, name, cJSON_Number, true), name);
}

int64_t data_integer(const cJSON *object, const char *name)
{
    return json_integer(check(object, name, cJSON_Number, true), name);
}

bool data_bool(const cJSON *object, const char *name)
{
    return json_bool(check(object, name, BOOL_TYPE, true), name);
}

const cJSON *optional_get(const cJSON *object, const char *name)
{
    return json_get(object, name);
}

const char *optional_string(const cJSON *object, const char *name)
{
    return json_string(check(object, name, cJSON_String, false), name);
}

double optional_number(const cJSON *object, const char *name)
{
    return json_number(check(object, name, cJSON_Number, false), name);
}

int64_t optional_integer(const cJSON *object, const char *name)
{
    return json_integer(check(object, name, cJSON_Number, false), name);
}

bool optional_bool(const cJSON *object, const char *name)
{
    return json_bool(check(object, name, BOOL_TYPE, false), name);
}
