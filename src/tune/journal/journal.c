#include "tune/journal/journal.h"

#include "base/file.h"
#include "base/lookalike.h"
#include "base/number.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#define LINE_START "{\"journal\":1,"
#define LONGEST_LINE MEBIBYTE
#define LINE_LIMIT "a journal's limit of 1 MiB a line"

enum { DAMAGED_LINES_NAMED = 5 };

char *journal_path_for(const char *cache_path)
{
    return xasprintf("%s.journal", cache_path);
}

// Returns a descriptor that holds the lock, or -1. On NFS, O_APPEND alone loses lines: it is the
// lock that makes each client see the file's true end.
static int open_locked(const char *path, int flags, int lock, struct stat *file, Error *error)
{
    int descriptor = open(path, flags | O_CLOEXEC | O_NONBLOCK, 0666);
    if (descriptor >= 0 && !lock_descriptor(descriptor, lock, path, error)) {
        close(descriptor);
        return -1;
    }
    if (descriptor >= 0 && fstat(descriptor, file) == 0)
        return descriptor;
    error_errno(error, "can't %s the journal %s", lock == LOCK_SH ? "read" : "write", path);
    if (descriptor >= 0)
        close(descriptor);
    return -1;
}

// JSON has neither inside a string.
static bool ends_line(int byte)
{
    return byte == '\n' || byte == '\r';
}

// For what follows the last line end. If it holds a whole value, no writer was cut short in it.
static bool is_torn(const char *text, size_t length)
{
    cJSON *value = cJSON_ParseWithLength(text, length);
    cJSON_Delete(value);
    return value == NULL;
}

typedef struct {
    FILE *file;
    off_t bytes_left;
    char *text; // the current line, with its LF or CR
    size_t length, capacity;
    size_t lines, damaged, newer;
    bool torn, recognised, after_return;
    Text damaged_lines, first_damage;
} JournalReader;

// Unlike getline, it stops one byte past the limit.
static bool next_line(JournalReader *reading)
{
    int byte = 0;
    reading->length = 0;
    while (!ends_line(byte) && reading->length <= LONGEST_LINE && reading->bytes_left-- > 0 &&
           (byte = getc_unlocked(reading->file)) != EOF) {
        if (reading->length + 1 == reading->capacity)
            reading->text = xreallocarray(reading->text, reading->capacity *= 2, 1);
        if (byte == '\n' && reading->after_return)
            byte = 0;
        else
            reading->text[reading->length++] = (char)byte;
        reading->after_return = byte == '\r';
    }
    reading->text[reading->length] = '\0';
    reading->lines += reading->length > 0;
    return reading->length > 0;
}

// A crash leaves the start of a line, and a power cut may leave zeros after it.
static bool is_all_of_a_first_line(const JournalReader *reading)
{
    for (size_t i = strlen(reading->text); i < reading->length; i++)
        if (reading->text[i])
            return false;
    return reading->lines == 1 && text_starts_with(LINE_START, reading->text);
}

static void describe_damage(JournalReader *reading, const cJSON *line)
{
    Text *damage = &reading->first_damage;
    const char *lookalike = lookalike_find(reading->text, reading->length);
    text_printf(damage, "line %zu ", reading->lines);
    if (cJSON_IsObject(line))
        text_printf(damage, "has no valid '%s'", journal_line_fault(line));
    else if (lookalike)
        text_printf(damage, "holds %s", lookalike);
    else
        text_append(damage, "is not one JSON object");
}

// Returns the trial, or NULL.
static cJSON *parse_line(JournalReader *reading)
{
    const char *text = reading->text;
    size_t length = reading->length;
    if (strspn(text, " \t\r\n") == length)
        return NULL;
    cJSON *line = cJSON_ParseWithLengthOpts(text, length + 1, NULL, true);
    reading->recognised |= json_integer(line, "journal") > 0 ||
                           text_starts_with(text, LINE_START) || is_all_of_a_first_line(reading);
    if (!journal_line_fault(line))
        return line;
    bool newer = json_integer(line, "journal") > JOURNAL_VERSION;
    if (!newer && reading->damaged == 0)
        describe_damage(reading, line);
    if (newer) {
        reading->newer++;
    } else if (!ends_line(text[length - 1]) && is_torn(text, length)) {
        reading->torn = true;
    } else if (++reading->damaged <= DAMAGED_LINES_NAMED) {
        text_separate(&reading->damaged_lines, ", ");
        text_printf(&reading->damaged_lines, "%zu", reading->lines);
    }
    cJSON_Delete(line);
    return NULL;
}

static void note_problems(const char *path, const JournalReader *reading, Strings *notes)
{
    if (reading->torn)
        strings_printf(notes, "%s:%zu: dropped a torn last line, left by a run that was cut short",
                       path, reading->lines);
    if (reading->damaged)
        strings_printf(
            notes, "%s: skipped %zu damaged line%s (%s%s), and kept the rest; %s", path,
            reading->damaged, text_plural(reading->damaged), text_view(&reading->damaged_lines),
            reading->damaged > DAMAGED_LINES_NAMED ? ", ..." : "", reading->first_damage.data);
    if (reading->newer)
        strings_printf(notes, "%s: skipped what a newer tunescope wrote, %zu of %zu lines", path,
                       reading->newer, reading->lines);
}

static bool start_reading(const char *path, JournalReader *reading, Error *error)
{
    struct stat file;
    // Opening a named pipe would already take its writer away from another reader.
    if (stat(path, &file) == 0 && S_ISFIFO(file.st_mode))
        return error_set(error, ERROR_INPUT, "%s is a pipe, and a journal must be a file", path);
    int descriptor = open_locked(path, O_RDONLY, LOCK_SH, &file, error);
    if (descriptor < 0)
        return false;
    // No line was half written when the size was taken, so writers need not wait for the rest.
    flock(descriptor, LOCK_UN);
    *reading =
        (JournalReader){fdopen(descriptor, "r"), file.st_size, xmalloc(BUFSIZ), .capacity = BUFSIZ};
    return true;
}

static bool check_reading(const char *path, const JournalReader *reading, Error *error)
{
    if (ferror(reading->file))
        return error_errno(error, "can't read the journal %s", path);
    if (reading->length > LONGEST_LINE)
        return error_set(error, ERROR_INPUT, "%s:%zu: it is longer than " LINE_LIMIT, path,
                         reading->lines);
    return reading->recognised || !(reading->damaged || reading->torn) ||
           error_set(error, ERROR_INPUT, "%s is not a journal: none of its lines is a trial; %s",
                     path, reading->first_damage.data);
}

static void visit_lines(JournalReader *reading, const Task *task, JournalVisitor *visit,
                        void *context)
{
    while (!task_cancelled(task) && next_line(reading) && reading->length <= LONGEST_LINE) {
        SCOPED_JSON cJSON *line = parse_line(reading);
        if (line && visit)
            visit(line, context);
    }
}

static void end_reading(JournalReader *reading)
{
    text_free(&reading->damaged_lines);
    text_free(&reading->first_damage);
    free(reading->text);
    fclose(reading->file);
}

void journal_read_end(const char *path, size_t most_bytes, const Task *task, JournalVisitor *visit,
                      void *context)
{
    struct stat status;
    FILE *file = stat(path, &status) == 0 && S_ISREG(status.st_mode) ? fopen(path, "re") : NULL;
    if (!file)
        return;
    off_t bytes = min_i64(status.st_size, (int64_t)most_bytes);
    JournalReader reading = {file, bytes, xmalloc(BUFSIZ), .capacity = BUFSIZ};
    if (fseeko(file, status.st_size - bytes, SEEK_SET) == 0)
        visit_lines(&reading, task, visit, context);
    end_reading(&reading);
}

bool journal_read(const char *path, const Task *task, JournalVisitor *visit, void *context,
                  Strings *notes, Error *error)
{
    JournalReader reading = {0};
    if (!start_reading(path, &reading, error))
        return false;
    visit_lines(&reading, task, visit, context);
    bool ok = task_continue(task, error) && check_reading(path, &reading, error);
    if (ok && notes)
        note_problems(path, &reading, notes);
    end_reading(&reading);
    return ok;
}

// A torn last line is cut off, and any other that lacks its newline gets one.
static bool mend_end(int descriptor, off_t size)
{
    char last = '\n';
    if (size > 0 && pread(descriptor, &last, 1, size - 1) != 1)
        return false;
    if (ends_line(last))
        return true;
    off_t length = min_i64(size, (int64_t)LONGEST_LINE + 1);
    SCOPED char *end = xmalloc((size_t)length);
    if (pread(descriptor, end, (size_t)length, size - length) != length)
        return false;
    off_t tail = 0;
    while (tail < length && !ends_line(end[length - tail - 1]))
        tail++;
    return is_torn(end + length - tail, (size_t)tail) ? ftruncate(descriptor, size - tail) == 0
                                                      : write(descriptor, "\n", 1) == 1;
}

static bool append_text(const char *path, const char *text, Error *error)
{
    struct stat file;
    int descriptor = open_locked(path, O_RDWR | O_CREAT | O_APPEND, LOCK_EX, &file, error);
    if (descriptor < 0)
        return false;
    bool ok = mend_end(descriptor, file.st_size) && dprintf(descriptor, "%s", text) >= 0;
    // Others may append while this waits for the disk. /dev/null can't be synced.
    ok = ok && flock(descriptor, LOCK_UN) == 0 && (fdatasync(descriptor) == 0 || errno == EINVAL);
    if (!ok)
        error_errno(error, "can't write the journal %s", path);
    close(descriptor);
    return ok;
}

bool journal_prepare(const char *path, Error *error)
{
    SCOPED char *folder = file_folder_of(path);
    return file_make_folders(folder, error) && append_text(path, "", error);
}

bool journal_append(const char *path, const cJSON *line, Error *error)
{
    SCOPED char *json = cJSON_PrintUnformatted(line), *text = xasprintf("%s\n", json);
    return strlen(text) <= LONGEST_LINE
               ? append_text(path, text, error)
               : error_set(error, ERROR_INPUT, "a trial of %.100s is longer than " LINE_LIMIT,
                           json_string(line, "kernel"));
}
