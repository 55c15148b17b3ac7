#include "worker/protocol.h"

#include "base/number.h"
#include "base/statistics.h"

#include <math.h>
#include <string.h>

bool wire_read_below(const cJSON *item, int64_t limit, int64_t *value)
{
    *value = json_is_integer(item) ? (int64_t)item->valuedouble : -1;
    return *value >= 0 && *value < limit;
}

cJSON *wire_from_effort(const Effort *effort)
{
    cJSON *object = cJSON_CreateObject();
    json_add_integer(object, "samples", effort->samples);
    cJSON_AddNumberToObject(object, "seconds", effort->seconds);
    cJSON_AddNumberToObject(object, "give_up_us", effort->give_up_us);
    return object;
}

Effort wire_to_effort(const cJSON *object)
{
    return (Effort){(int)clamp_i64(json_integer(object, "samples"), 0, MAX_SAMPLES),
                    json_number(object, "seconds"), json_number(object, "give_up_us")};
}

bool wire_fail_damaged(Error *error)
{
    return error_set(error, ERROR_DEVICE, "the worker's answer is damaged");
}

bool wire_succeeded(const cJSON *answer, Error *error)
{
    return !json_get(answer, "error") ||
           error_set(error, ERROR_DEVICE, "%s", json_string(answer, "error"));
}

bool wire_to_samples(const cJSON *answer, size_t most, Samples *samples, Error *error)
{
    size_t count = 0;
    json_each (item, json_get(answer, "samples_us")) {
        double sample = cJSON_GetNumberValue(item);
        if (++count > most || !isnormal((float)sample) || sample < 0)
            return wire_fail_damaged(error);
        vector_push(samples, sample);
    }
    return count || wire_fail_damaged(error);
}

void wire_add_timing(const Timing *timing, cJSON *answer)
{
    cJSON_AddItemToObject(answer, "samples_us",
                          cJSON_CreateDoubleArray(timing->samples_us, timing->sample_count));
    json_add_integer(answer, "batch", timing->batch);
    cJSON_AddBoolToObject(answer, "gave_up", timing->gave_up);
}

bool wire_to_timing(const cJSON *answer, Timing *timing, Error *error)
{
    SCOPED Samples samples = {0};
    int64_t batch;
    if (!wire_to_samples(answer, MAX_SAMPLES, &samples, error))
        return false;
    if (!wire_read_below(json_get(answer, "batch"), INT32_MAX, &batch))
        return wire_fail_damaged(error);
    *timing = (Timing){
        .median_us = statistics_median(samples.items, samples.count),
        .spread_us = statistics_spread(samples.items, samples.count),
        .sample_count = (int)samples.count,
        .batch = (int)batch,
        .gave_up = json_bool(answer, "gave_up"),
    };
    memcpy(timing->samples_us, samples.items, samples.count * sizeof *samples.items);
    return true;
}

void wire_add_devices(const DeviceList *devices, const DriverProblems *problems, cJSON *answer)
{
    cJSON *list = cJSON_AddArrayToObject(answer, "devices");
    vector_each (device, devices) {
        cJSON *found = json_append_object(list);
        json_add_owned(found, "profile", json_finish(device_to_json(*device)));
        json_add_integer(found, "platform_index", (*device)->platform_index);
        json_add_integer(found, "device_index", (*device)->device_index);
    }
    list = cJSON_AddArrayToObject(answer, "problems");
    vector_each (problem, problems) {
        cJSON *found = json_append_object(list);
        json_add_integer(found, "fault", problem->fault);
        json_add_string(found, "message", problem->message);
    }
}

void wire_to_devices(const cJSON *answer, DeviceList *devices, DriverProblems *problems)
{
    json_each (found, json_get(answer, "devices")) {
        Error error;
        Device *device = device_parse_profile(json_string(found, "profile"), "a device", &error);
        if (!device) {
            driver_problems_add(problems, DRIVER_UNFIT_DEVICE, "%s", error.message);
            continue;
        }
        device->platform_index = (int)json_integer(found, "platform_index");
        device->device_index = (int)json_integer(found, "device_index");
        vector_push(devices, device);
    }
    json_each (found, json_get(answer, "problems")) {
        int64_t fault;
        bool known = wire_read_below(json_get(found, "fault"), DRIVER_FAULT_COUNT, &fault);
        driver_problems_add(problems, known ? (DriverFault)fault : DRIVER_CRASHED, "%s",
                            json_string(found, "message"));
    }
}
