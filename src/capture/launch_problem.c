#include "capture/launch_problem.h"

#include "base/file.h"
#include "base/number.h"
#include "capture/local_size.h"
#include "problem/problem.h"

#include <CL/cl.h>

const char *const local_tunable_names[3] = {"local_x", "local_y", "local_z"};

static void add_name(cJSON *to, const cJSON *from, const char *field, const Names *names, int first)
{
    uint64_t position = (uint64_t)json_integer(from, field) - (uint64_t)first;
    json_add_string(to, field, position < (uint64_t)names->count ? names->names[position] : "?");
}

int launch_local_axis(const CapturedLaunch *launch, const char *tunable)
{
    int axis = launch->rank - 1;
    while (axis >= 0 && !text_equal(tunable, local_tunable_names[axis]))
        axis--;
    return axis;
}

char *launch_format_sizes(const uint64_t sizes[3], int rank)
{
    Text text = {0};
    for (int i = 0; i < rank && sizes[0]; i++)
        text_printf(&text, "%s%" PRIu64, i ? "x" : "", sizes[i]);
    text_append(&text, sizes[0] ? "" : "the driver's");
    return text_take(&text);
}

static bool is_changed(const Capture *capture, const CapturedLaunch *launch, size_t buffer)
{
    SCOPED char *path = xasprintf("%s/" AFTER_FILE, capture->path, launch->key, buffer);
    return launch->has_outputs && file_exists(path);
}

bool launch_changed_nothing(const Capture *capture, const CapturedLaunch *launch)
{
    size_t count = (size_t)cJSON_GetArraySize(json_get(launch->record, "buffers"));
    while (count && !is_changed(capture, launch, count - 1))
        count--;
    return launch->has_outputs && !count;
}

static void add_shape(cJSON *buffer, const cJSON *saved)
{
    if (!json_get(saved, "width")) {
        json_add_string(buffer, "type", "uchar");
        json_add_integer(buffer, "count", json_integer(saved, "size"));
        return;
    }
    cJSON *image = cJSON_AddObjectToObject(buffer, "image");
    json_add_integer(image, "width", json_integer(saved, "width"));
    json_add_integer(image, "height", json_integer(saved, "height"));
    add_name(image, saved, "order", &channel_order_names, CL_R);
    add_name(image, saved, "channel_type", &channel_type_names, CL_SNORM_INT8);
}

// Where no change shows which are outputs, any may be. Without the outputs, the program's own local
// size gives what is expected.
static void add_buffers(const Capture *capture, const CapturedLaunch *launch, cJSON *buffers)
{
    bool checks_all = !launch->has_outputs || launch_changed_nothing(capture, launch);
    size_t position = 0;
    json_each (saved, json_get(launch->record, "buffers")) {
        SCOPED char *name = xasprintf("buffer%zu", position);
        cJSON *buffer = cJSON_AddObjectToObject(buffers, name);
        int64_t flags = json_integer(saved, "flags");
        bool changed = is_changed(capture, launch, position);
        bool is_output = changed || (checks_all && !(flags & CL_MEM_READ_ONLY));
        add_shape(buffer, saved);
        json_add_string(buffer, "role",
                        !is_output                  ? "input"
                        : flags & CL_MEM_WRITE_ONLY ? "output"
                                                    : "input_output");
        json_add_owned(buffer, "file", xasprintf(BEFORE_FILE, launch->key, position));
        if (is_output && launch->has_outputs)
            json_add_owned(buffer, "expect",
                           xasprintf(changed ? AFTER_FILE : BEFORE_FILE, launch->key, position));
        position++;
    }
}

// Adds a view for a part of a buffer.
static cJSON *memory_argument(const CapturedLaunch *launch, const cJSON *saved, int position,
                              cJSON *buffers)
{
    int index = (int)json_integer(saved, "buffer");
    const cJSON *whole = cJSON_GetArrayItem(json_get(launch->record, "buffers"), index);
    SCOPED char *name = xasprintf("buffer%d", index), *part = xasprintf("part%d", position);
    if (json_integer(saved, "size") == json_integer(whole, "size"))
        return cJSON_CreateString(name);
    cJSON *view = cJSON_AddObjectToObject(cJSON_AddObjectToObject(buffers, part), "view");
    json_add_string(view, "of", name);
    json_add_integer(view, "offset", json_integer(saved, "offset"));
    json_add_integer(view, "bytes", json_integer(saved, "size"));
    return cJSON_CreateString(part);
}

static cJSON *sampler_argument(const cJSON *saved)
{
    cJSON *argument = cJSON_CreateObject(), *sampler = cJSON_AddObjectToObject(argument, "sampler");
    cJSON_AddBoolToObject(sampler, "normalized", json_integer(saved, "normalized") != 0);
    add_name(sampler, saved, "addressing", &addressing_names, CL_ADDRESS_NONE);
    json_add_string(sampler, "filter",
                    json_integer(saved, "filter") == CL_FILTER_LINEAR ? "linear" : "nearest");
    return argument;
}

static void add_stage(const CapturedLaunch *launch, cJSON *problem, cJSON *buffers)
{
    cJSON *stage = json_append_object(cJSON_AddArrayToObject(problem, "stages"));
    json_add_string(stage, "entry", launch->entry);
    cJSON *arguments = cJSON_AddArrayToObject(stage, "args");
    int position = 0;
    json_each (saved, json_get(launch->record, "args")) {
        cJSON_AddItemToArray(arguments, json_get(saved, "buffer")
                                            ? memory_argument(launch, saved, position, buffers)
                                        : json_get(saved, "filter") ? sampler_argument(saved)
                                                                    : cJSON_Duplicate(saved, true));
        position++;
    }
    const LaunchSizes *sizes = &launch->sizes;
    json_add_integers(stage, "global", (const int64_t *)sizes->global, (size_t)launch->rank);
    if (sizes->offset[0] || sizes->offset[1] || sizes->offset[2])
        json_add_integers(stage, "offset", (const int64_t *)sizes->offset, (size_t)launch->rank);
    cJSON_AddItemToObject(stage, "local",
                          cJSON_CreateStringArray(local_tunable_names, launch->rank));
    cJSON_AddFalseToObject(stage, "round_global");
}

static void add_local_sizes(const CapturedLaunch *launch, bool frees_local, cJSON *problem)
{
    SCOPED_WITH(local_candidates_free) LocalCandidates candidates = local_size_candidates(launch);
    cJSON *tunables = cJSON_AddObjectToObject(problem, "tunables");
    SCOPED Text items = {0}, is_own = {0};
    for (int i = 0; i < launch->rank; i++) {
        const char *name = local_tunable_names[i];
        int64_t own = (int64_t)launch->sizes.local[i];
        cJSON *tunable = cJSON_AddObjectToObject(tunables, name);
        json_add_integers(tunable, "values", frees_local ? candidates.sizes[i].items : &own,
                          frees_local ? candidates.sizes[i].count : 1);
        json_add_integer(tunable, "default", own);
        cJSON_AddFalseToObject(tunable, "macro");
        text_printf(&items, "%s%s", i ? " * " : "", name);
        text_printf(&is_own, "%s%s == %" PRId64, i ? " and " : "", name, own);
    }
    if (!frees_local)
        return;
    cJSON *constraint = json_append_object(cJSON_AddArrayToObject(problem, "constraints"));
    json_add_owned(constraint, "require",
                   xasprintf("%" PRId64 " <= %s <= %" PRId64 " or (%s)", candidates.least_items,
                             items.data, candidates.most_items, is_own.data));
    json_add_string(constraint, "reason",
                    "needs a work-group of a useful size that the kernel allows");
}

// What usually does well, to be tried first: groups that are as long as they can be in the first
// dimension, where items most often touch neighbouring addresses, then squarer ones, then the
// reverse.
static void add_seeds(const CapturedLaunch *launch, cJSON *seeds)
{
    static const struct {
        int64_t items, longest;
        bool is_reversed;
    } shapes[] = {{128, 128}, {256, 256},     {64, 64},    {256, 32},
                  {128, 16},  {64, 64, true}, {1024, 1024}};
    SCOPED_WITH(local_candidates_free) LocalCandidates candidates = local_size_candidates(launch);
    for (size_t i = 0; i < COUNT_OF(shapes); i++) {
        SCOPED Text seed = {0};
        int64_t room = min_i64(shapes[i].items, candidates.most_items);
        for (int step = 0; step < launch->rank; step++) {
            int axis = shapes[i].is_reversed ? launch->rank - 1 - step : step;
            int64_t chosen = 1;
            vector_each (size, &candidates.sizes[axis])
                chosen = *size && *size <= min_i64(room, shapes[i].longest) ? *size : chosen;
            room /= chosen;
            text_printf(&seed, "%s%s=%" PRId64, step ? "," : "", local_tunable_names[axis], chosen);
        }
        cJSON_AddItemToArray(seeds, cJSON_CreateString(seed.data));
    }
}

cJSON *launch_problem_json(const Capture *capture, const CapturedLaunch *launch, bool frees_local)
{
    cJSON *problem = cJSON_CreateObject();
    SCOPED char *global = launch_format_sizes(launch->sizes.global, launch->rank);
    json_add_integer(problem, "problem", 1);
    json_add_owned(
        problem, "summary",
        xasprintf("%s on %s items, as captured on %s", launch->entry, global, launch->device));
    json_add_owned(problem, "source", xasprintf(SOURCE_FILE, launch->program->id));
    json_add_string(problem, "options", launch->program->options);
    add_local_sizes(launch, frees_local, problem);
    cJSON *buffers = cJSON_AddObjectToObject(problem, "buffers");
    add_buffers(capture, launch, buffers);
    add_stage(launch, problem, buffers);
    json_add_string(problem, "tolerance", "exact");
    cJSON *captured = cJSON_AddObjectToObject(problem, "captured");
    json_add_string(captured, "device", launch->device);
    json_add_integer(captured, "launches", launch->launches);
    json_add_real(captured, "time_us", launch->time_us / (double)launch->launches);
    if (frees_local)
        add_seeds(launch, cJSON_AddArrayToObject(captured, "seeds"));
    return problem;
}
