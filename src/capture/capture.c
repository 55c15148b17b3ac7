#include "capture/capture.h"

#include "base/file.h"
#include "base/map.h"
#include "capture/folder.h"

#include <ctype.h>
#include <string.h>

enum { MOST_RECORD_MEBIBYTES = 16, LONGEST_NAME = 200 };

static bool read_sizes(const cJSON *record, const char *name, uint64_t sizes[3], Error *error)
{
    const cJSON *list = json_get(record, name);
    for (int i = 0; i < 3; i++) {
        const cJSON *size = cJSON_GetArrayItem(list, i);
        if (!json_is_integer(size) || size->valuedouble < 0)
            return error_set(error, ERROR_INPUT, "'%s' isn't three sizes", name);
        sizes[i] = (uint64_t)size->valuedouble;
    }
    return true;
}

bool capture_read_record(CapturedLaunch *launch, cJSON *record, Error *error)
{
    launch->record = record;
    launch->entry = json_string(record, "entry");
    launch->device = json_string(record, "device");
    launch->driver = json_string(record, "driver");
    LaunchSizes *sizes = &launch->sizes;
    if (!record || !read_sizes(record, "offset", sizes->offset, error) ||
        !read_sizes(record, "global", sizes->global, error) ||
        !read_sizes(record, "local", sizes->local, error))
        return false;
    while (launch->rank < 3 && sizes->global[launch->rank])
        launch->rank++;
    int buffers = cJSON_GetArraySize(json_get(record, "buffers"));
    json_each (argument, json_get(record, "args")) {
        const cJSON *buffer = json_get(argument, "buffer");
        if (buffer &&
            (!json_is_integer(buffer) || buffer->valuedouble < 0 || buffer->valuedouble >= buffers))
            return error_set(error, ERROR_INPUT, "an argument's buffer is missing");
    }
    return (launch->rank && *launch->entry) ||
           error_set(error, ERROR_INPUT, "its entry or its global size is missing");
}

static void read_program(const char *folder, CapturedProgram *program)
{
    SCOPED char *source_path = xasprintf("%s/" SOURCE_FILE, folder, program->id);
    SCOPED char *options_path = xasprintf("%s/" OPTIONS_FILE, folder, program->id);
    SCOPED Text source = {0}, options = {0};
    Error error;
    if (!file_read(source_path, 4 * (size_t)MOST_SOURCE_BYTES, &source, &error) ||
        !file_read(options_path, MOST_SOURCE_BYTES, &options, &error)) {
        program->failure = xstrdup(error.message);
    } else if (program_id(text_view(&source), text_view(&options)) != program->id) {
        program->failure =
            xasprintf("%s or its options have been changed since the capture", source_path);
    } else {
        program->source = xstrdup(text_view(&source));
        program->options = xstrdup(text_view(&options));
    }
}

static const CapturedProgram *find_program(Capture *capture, uint64_t id)
{
    vector_each (known, &capture->programs)
        if ((*known)->id == id)
            return *known;
    CapturedProgram *program = xcalloc(1, sizeof *program);
    program->id = id;
    read_program(capture->path, program);
    vector_push(&capture->programs, program);
    return program;
}

static char *find_refusal(Capture *capture, const LaunchCount *count, CapturedLaunch *launch)
{
    SCOPED char *path = xasprintf("%s/" RECORD_FILE, capture->path, launch->key);
    SCOPED Text text = {0};
    Error error;
    bool is_read = file_read(path, MOST_RECORD_MEBIBYTES * MEBIBYTE, &text, &error);
    if (!capture_read_record(launch, is_read ? json_parse(text_view(&text), path, &error) : NULL,
                             &error))
        return xasprintf("its record can't be read: %s", error.message);
    if (*json_string(launch->record, "refusal"))
        return xstrdup(json_string(launch->record, "refusal"));
    if (!count->has_inputs)
        return xstrdup("the program ended before this launch could start, or the driver didn't let "
                       "us read its buffers");
    launch->program =
        find_program(capture, strtoull(json_string(launch->record, "program"), NULL, 16));
    return xstrdup(launch->program->failure);
}

static int compare_numbers(const void *a, const void *b)
{
    const CapturedLaunch *first = a, *second = b;
    return (first->number > second->number) - (first->number < second->number);
}

static int compare_times(const void *a, const void *b)
{
    const CapturedLaunch *first = a, *second = b;
    int order = (first->time_us < second->time_us) - (first->time_us > second->time_us);
    return order ? order : compare_numbers(a, b);
}

// In the order of first launches, so that a later capture renames nothing. Launches that never
// succeeded hold their names too, since they may yet.
static void name_launches(Capture *capture)
{
    SCOPED_WITH(map_free) Map uses = {0};
    map_set(&uses, WINNERS_NAME, 1);
    vector_sort(&capture->launches, compare_numbers);
    vector_each (launch, &capture->launches) {
        SCOPED char *name = xstrndup(*launch->entry ? launch->entry : "unknown", LONGEST_NAME);
        for (char *at = name; *at; at++)
            *at = isascii(*at) && isalnum(*at) ? *at : '_';
        size_t count = 0;
        map_get(&uses, name, &count);
        map_set(&uses, name, ++count);
        launch->name = count == 1 ? xstrdup(name) : xasprintf("%s-%zu", name, count);
    }
}

static void launch_free(CapturedLaunch *launch)
{
    cJSON_Delete(launch->record);
    free(launch->name);
    free(launch->refusal);
    free(launch->fixed_local);
    free(launch->edit);
    free(launch->mismatch);
}

Capture *capture_open(const char *path, Error *error)
{
    SCOPED CaptureCounts *counts = capture_folder_counts(path, error);
    if (!counts)
        return NULL;
    Capture *capture = xmalloc(sizeof *capture);
    *capture = (Capture){xstrdup(path),
                         .processes = counts->processes,
                         .unlisted_launches = counts->unlisted_launches,
                         .bytes = counts->bytes,
                         .most_bytes = counts->most_bytes,
                         .launch_count = (int64_t)capture_counts_launches(counts)};
    for (size_t length = strlen(path); length > 1 && path[length - 1] == '/';)
        capture->path[--length] = '\0';
    for (const LaunchCount *count = counts->slots; count < counts->slots + LAUNCH_SLOTS; count++) {
        if (!count->key)
            continue;
        CapturedLaunch launch = {count->key, count->number, .has_outputs = count->has_outputs,
                                 .launches = (int64_t)count->launches};
        if (count->timed_launches)
            launch.time_us = (double)count->nanoseconds / 1e3 * (double)count->launches /
                             (double)count->timed_launches;
        launch.refusal = find_refusal(capture, count, &launch);
        capture->time_us += launch.time_us;
        vector_push(&capture->launches, launch);
    }
    name_launches(capture);
    size_t kept = 0;
    vector_each (launch, &capture->launches) {
        if (launch->launches > 0)
            capture->launches.items[kept++] = *launch;
        else
            launch_free(launch);
    }
    capture->launches.count = kept;
    vector_sort(&capture->launches, compare_times);
    return capture;
}

void capture_free(Capture *capture)
{
    if (!capture)
        return;
    vector_each (launch, &capture->launches)
        launch_free(launch);
    vector_each (program, &capture->programs) {
        free((*program)->source);
        free((*program)->options);
        free((*program)->failure);
        free(*program);
    }
    vector_free(&capture->launches);
    vector_free(&capture->programs);
    free(capture->path);
    free(capture);
}

char *capture_json_path(const Capture *capture, const char *name)
{
    return xasprintf("%s/%s.json", capture->path, name);
}

double capture_share(const Capture *capture, const CapturedLaunch *launch)
{
    return capture->time_us > 0 ? launch->time_us / capture->time_us : 0;
}

const CapturedLaunch *capture_find(const Capture *capture, const char *name)
{
    vector_each (launch, &capture->launches)
        if (strcmp(launch->name, name) == 0)
            return launch;
    return NULL;
}
