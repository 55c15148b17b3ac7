#include "command/capture/profile.h"

#include "base/text.h"

static void add_sizes(cJSON *row, const char *name, const uint64_t sizes[3], int rank)
{
    if (sizes[0])
        json_add_integers(row, name, (const int64_t *)sizes, (size_t)rank);
    else
        cJSON_AddNullToObject(row, name);
}

void profile_describe_launch(const Capture *capture, const CapturedLaunch *launch, cJSON *row)
{
    if (!json_get(row, "name"))
        json_add_string(row, "name", launch->name);
    if (!json_get(row, "entry"))
        json_add_string(row, "entry", launch->entry);
    json_add_integer(row, "launches", launch->launches);
    json_add_integer(row, "first_launch", (int64_t)launch->number);
    if (!json_get(row, "time_us"))
        json_add_real(row, "time_us", launch->time_us / (double)launch->launches);
    json_add_real(row, "total_us", launch->time_us);
    json_add_real(row, "share", capture_share(capture, launch));
    json_add_string(row, "captured_on", launch->device);
    add_sizes(row, "global", launch->sizes.global, launch->rank);
    add_sizes(row, "local", launch->sizes.local, launch->rank);
    json_add_integers(row, "offset", (const int64_t *)launch->sizes.offset, (size_t)launch->rank);
    if (!json_get(row, "reason"))
        json_add_string(row, "reason", launch->refusal ? launch->refusal : launch->fixed_local);
}

void profile_describe(const Capture *capture, cJSON *data)
{
    cJSON *totals = cJSON_AddObjectToObject(data, "capture");
    json_add_string(totals, "folder", capture->path);
    json_add_integer(totals, "launches", capture->launch_count);
    json_add_integer(totals, "unlisted_launches", (int64_t)capture->unlisted_launches);
    json_add_real(totals, "total_us", capture->time_us);
    json_add_integer(totals, "bytes", (int64_t)capture->bytes);
    json_add_integer(totals, "limit_bytes", (int64_t)capture->most_bytes);
    cJSON *refused = cJSON_AddArrayToObject(data, "not_captured");
    vector_each (launch, &capture->launches)
        if (launch->refusal)
            profile_describe_launch(capture, launch, json_append_object(refused));
}
