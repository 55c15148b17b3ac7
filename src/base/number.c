#include "base/number.h"

#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <strings.h>

bool number_parse_integer(const char *text, int64_t least, int64_t most, int64_t *value,
                          Error *error)
{
    char *end;
    errno = 0;
    int64_t parsed = strtoll(text, &end, 10);
    if (end == text || *end)
        return error_set(error, ERROR_INPUT, "'%s' is not a whole number", text);
    if (errno || parsed < least || parsed > most)
        return error_set(error, ERROR_INPUT, "%s is outside the range %" PRId64 " to %" PRId64,
                         text, least, most);
    *value = parsed;
    return true;
}

bool number_parse_real(const char *text, double *value, Error *error)
{
    char *end;
    double parsed = strtod(text, &end);
    if (end == text || *end || !isfinite(parsed))
        return error_set(error, ERROR_INPUT, "'%s' is not a number", text);
    *value = parsed;
    return true;
}

bool number_parse_duration(const char *text, double *seconds, Error *error)
{
    static const struct {
        const char *suffix;
        double seconds;
    } units[] = {{"", 1}, {"ms", 1e-3}, {"s", 1}, {"m", 60}, {"min", 60}, {"h", 3600}};
    static const double year = 365.0 * 24 * 3600;

    char *end;
    double count = strtod(text, &end);
    for (size_t i = 0; i < COUNT_OF(units) && end != text; i++) {
        if (strcasecmp(end, units[i].suffix) != 0)
            continue;
        *seconds = count * units[i].seconds;
        if (*seconds > 0 && *seconds <= year)
            return true;
        return error_set(error, ERROR_INPUT, "'%s' must be above zero and at most a year", text);
    }
    return error_set(error, ERROR_INPUT, "'%s' is not a time such as 500ms, 30s, 2m or 1h", text);
}
