#include "cache/format/member_name.h"

#include "base/json.h"

#include <string.h>

#define ESCAPED_NUL "\\u0000"

char *member_name_from_json(const char *written, size_t length, const char *decoded)
{
    if (memmem(written, length, ESCAPED_NUL, strlen(ESCAPED_NUL)))
        return xstrndup(written, length);
    if (!strstr(decoded, ESCAPED_NUL))
        return xstrdup(decoded);
    SCOPED char *quoted = json_finish(cJSON_CreateString(decoded));
    return xstrndup(quoted + 1, strlen(quoted) - 2);
}

char *member_name_to_json(const char *name)
{
    if (strstr(name, ESCAPED_NUL)) {
        // A name from a command or a diff may have a bare quote, or a broken escape.
        SCOPED char *as_held = xasprintf("\"%s\"", name);
        SCOPED_JSON cJSON *string = cJSON_ParseWithOpts(as_held, NULL, true);
        if (string)
            return xstrdup(as_held);
    }
    return json_finish(cJSON_CreateString(name));
}
