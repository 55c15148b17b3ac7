#include "tune/run/figures.h"

void figures_add_counts(cJSON *object, const char *name, const int64_t counts[TRIAL_STATUS_COUNT])
{
    cJSON *statuses = cJSON_AddObjectToObject(object, name);
    for (size_t i = 0; i < TRIAL_STATUS_COUNT; i++)
        json_add_integer(statuses, trial_status_names.names[i], counts[i]);
}

void figures_add_time(cJSON *object, const char *name, double time)
{
    figures_add_estimate(object, name, time > 0 ? time : -1);
}

void figures_add_estimate(cJSON *object, const char *name, double value)
{
    if (value < 0)
        cJSON_AddNullToObject(object, name);
    else
        json_add_real(object, name, value);
}
