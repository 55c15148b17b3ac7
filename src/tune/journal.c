#include "tune/journal.h"

#include "base/file.h"
#include "layer/spec.h"
#include "select/verdict.h"

#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#define LINE_START "{\"journal\":"

enum { LONGEST_LOG = 4096, DAMAGED_LINES_NAMED = 5 };

char *journal_path_for(const char *cache_path)
{
    return xasprintf("%s.journal", cache_path);
}

TrialStatus journal_status(const cJSON *line)
{
    return (TrialStatus)names_find(&trial_status_names, json_string(line, "status"));
}

static bool is_trial(const cJSON *line)
{
    static const char *const texts[] = {"device", "driver", "layer", "kernel", "fingerprint"};
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        if (!cJSON_IsString(json_get(line, texts[i])))
            return false;
    const cJSON *config = json_get(line, "config"), *value;
    cJSON_ArrayForEach (value, config)
        if (!json_is_integer(value))
            return false;
    int status = names_find(&trial_status_names, json_string(line, "status"));
    double time_us = json_number(line, "time_us");
    return json_integer(line, "journal") == JOURNAL_VERSION && cJSON_IsObject(config) &&
           status >= 0 && (status != TRIAL_OK || (time_us > 0 && isfinite(time_us)));
}

typedef struct {
    size_t lines, damaged, newer;
    bool torn, recognised;
    Text damaged_lines;
} Reading;

// A crash leaves the start of a line, and a power cut may leave zeros.
static bool may_start_line(const char *text)
{
    return text_starts_with(text, LINE_START) || text_starts_with(LINE_START, text);
}

// Returns the trial, or NULL.
static cJSON *read_line(const char *text, size_t length, Reading *reading)
{
    reading->lines++;
    if (strspn(text, " \t\r\n") == length)
        return NULL;
    cJSON *line = cJSON_ParseWithOpts(text, NULL, true);
    bool whole = text[length - 1] == '\n';
    reading->recognised |= may_start_line(text) || json_get(line, "journal");
    if (is_trial(line))
        return line;
    if (json_integer(line, "journal") > JOURNAL_VERSION) {
        reading->newer++;
    } else if (!whole && !line) {
        reading->torn = true;
    } else if (++reading->damaged <= DAMAGED_LINES_NAMED) {
        text_separate(&reading->damaged_lines, ", ");
        text_printf(&reading->damaged_lines, "%zu", reading->lines);
    }
    cJSON_Delete(line);
    return NULL;
}

static void note_problems(const char *path, const Reading *reading, Strings *notes)
{
    if (reading->torn)
        strings_printf(notes, "%s:%zu: dropped a torn last line, left by a run that was cut short",
                       path, reading->lines);
    if (reading->damaged)
        strings_printf(notes, "%s: skipped %zu damaged line%s (%s%s), and kept the rest", path,
                       reading->damaged, reading->damaged == 1 ? "" : "s",
                       text_view(&reading->damaged_lines),
                       reading->damaged > DAMAGED_LINES_NAMED ? ", ..." : "");
    if (reading->newer)
        strings_printf(notes, "%s: skipped what a newer tunescope wrote, %zu of %zu lines", path,
                       reading->newer, reading->lines);
}

// Returns a descriptor that holds the lock, or -1.
static int open_locked(const char *path, int flags, int lock, off_t *size)
{
    int descriptor = open(path, flags | O_CLOEXEC | O_NONBLOCK, 0666);
    if (descriptor < 0)
        return -1;
    int status;
    while ((status = flock(descriptor, lock)) != 0 && errno == EINTR)
        continue;
    struct stat file;
    if (status == 0 && fstat(descriptor, &file) == 0) {
        *size = file.st_size;
        return descriptor;
    }
    close(descriptor);
    return -1;
}

bool journal_read(const char *path, JournalVisitor *visit, void *context, Strings *notes,
                  Error *error)
{
    off_t left;
    int descriptor = open_locked(path, O_RDONLY, LOCK_SH, &left);
    FILE *file = descriptor < 0 ? NULL : fdopen(descriptor, "r");
    if (!file)
        return error_errno(error, "can't read the journal %s", path);
    // No line was half written when the size was taken, so writers need not wait for the rest.
    flock(descriptor, LOCK_UN);
    Reading reading = {0};
    char *text = NULL;
    size_t capacity = 0;
    for (ssize_t length; left > 0 && (length = getline(&text, &capacity, file)) > 0;
         left -= length) {
        cJSON *line = read_line(text, (size_t)length, &reading);
        if (line)
            visit(line, context);
        cJSON_Delete(line);
    }
    bool ok = !ferror(file) || error_errno(error, "can't read the journal %s", path);
    if (ok && !reading.recognised && (reading.damaged || reading.torn))
        ok = error_set(error, ERROR_INPUT, "%s is not a journal: none of its lines is a trial",
                       path);
    if (ok)
        note_problems(path, &reading, notes);
    text_free(&reading.damaged_lines);
    free(text);
    fclose(file);
    return ok;
}

void journal_collect(const cJSON *line, void *lines)
{
    cJSON_AddItemToArray(lines, cJSON_Duplicate(line, true));
}

// Where the last line starts; `size` when the file ends with a newline.
static off_t find_last_line(int descriptor, off_t size)
{
    for (off_t end = size; end > 0;) {
        char block[4096];
        off_t start = end > (off_t)sizeof block ? end - (off_t)sizeof block : 0;
        if (pread(descriptor, block, (size_t)(end - start), start) != end - start)
            return size;
        const char *newline = memrchr(block, '\n', (size_t)(end - start));
        if (newline)
            return start + (newline - block) + 1;
        end = start;
    }
    return 0;
}

// A last line that lacks only its newline gets one. Any other is cut off.
static bool mend_end(int descriptor, off_t size)
{
    off_t start = find_last_line(descriptor, size);
    if (start == size)
        return true;
    char *text = xcalloc((size_t)(size - start) + 1, 1);
    bool ok = pread(descriptor, text, (size_t)(size - start), start) >= 0;
    cJSON *line = cJSON_ParseWithOpts(text, NULL, true);
    ok = ok && (line ? write(descriptor, "\n", 1) == 1 : ftruncate(descriptor, start) == 0);
    cJSON_Delete(line);
    free(text);
    return ok;
}

static bool append_text(const char *path, const char *text, Error *error)
{
    off_t size;
    int descriptor = open_locked(path, O_RDWR | O_CREAT | O_APPEND, LOCK_EX, &size);
    bool ok = descriptor >= 0 && mend_end(descriptor, size) && dprintf(descriptor, "%s", text) >= 0;
    // Others may append while this waits for the disk. /dev/null can't be synced.
    ok = ok && flock(descriptor, LOCK_UN) == 0 && (fdatasync(descriptor) == 0 || errno == EINVAL);
    if (!ok)
        error_errno(error, "can't write the journal %s", path);
    if (descriptor >= 0)
        close(descriptor);
    return ok;
}

bool journal_prepare(const char *path, Error *error)
{
    char *folder = file_folder_of(path);
    bool ok = file_make_folders(folder, error) && append_text(path, "", error);
    free(folder);
    return ok;
}

bool journal_append(const char *path, const cJSON *line, Error *error)
{
    char *json = cJSON_PrintUnformatted(line), *text = xasprintf("%s\n", json);
    bool ok = append_text(path, text, error);
    free(text);
    free(json);
    return ok;
}

static void add_timing(cJSON *line, const Timing *timing)
{
    json_add_real(line, "time_us", timing->median_us);
    json_add_real(line, "spread_us", timing->spread_us);
    cJSON *samples = cJSON_AddArrayToObject(line, "samples_us");
    for (int i = 0; i < timing->sample_count; i++)
        cJSON_AddItemToArray(samples, cJSON_CreateNumber(round(timing->samples_us[i] * 1e3) / 1e3));
}

cJSON *journal_line(const Candidate *candidate, const Device *device, const TrialResult *result)
{
    char when[32];
    time_t now = time(NULL);
    strftime(when, sizeof when, "%FT%TZ", gmtime_r(&now, &(struct tm){0}));
    const Kernel *kernel = candidate->kernel;

    cJSON *line = cJSON_CreateObject();
    json_add_integer(line, "journal", JOURNAL_VERSION);
    json_add_string(line, "at", when);
    json_add_string(line, "device", device->name);
    json_add_string(line, "driver", device->driver);
    json_add_owned(line, "layer", spec_format(candidate->layer));
    json_add_string(line, "kernel", kernel->name);
    json_add_string(line, "fingerprint", kernel->fingerprint);
    json_add_integer(line, "index", config_index(kernel, &candidate->config));
    cJSON_AddItemToObject(line, "config", config_to_json(kernel, &candidate->config));
    Config usual;
    if (verdict_usable(kernel, candidate->layer, device, &usual) &&
        memcmp(&usual, &candidate->config, sizeof usual) == 0)
        cJSON_AddTrueToObject(line, "default");
    json_add_string(line, "status", trial_status_names.names[result->status]);
    if (result->status == TRIAL_OK) {
        add_timing(line, &result->timing);
    } else {
        json_add_string(line, "reason", result->reason);
        json_add_owned(line, "log",
                       xstrndup(result->log, text_whole_characters(result->log, LONGEST_LOG)));
    }
    json_add_real(line, "build_seconds", result->build_seconds);
    json_add_real(line, "verify_seconds", result->verify_seconds);
    json_add_real(line, "timing_seconds", result->timing_seconds);
    return line;
}
