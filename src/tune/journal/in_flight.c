#include "tune/journal/in_flight.h"

#include "base/file.h"
#include "base/hash.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#define BOOT_ID_PATH "/proc/sys/kernel/random/boot_id"
#define LARGEST_MARK MEBIBYTE
#define REASON "the machine froze or went down twice while this trial ran"

enum { BOOTS_TO_BLAME = 2 };

typedef struct {
    char *path;
    cJSON *line; // what the journal gets if the trial is blamed
    uint64_t trial;
    bool cleared; // it says nothing against the trial, or has been acted on
} Mark;

typedef VECTOR(Mark) Marks;

static char *folder_of(const char *journal_path)
{
    return xasprintf("%s.underway", journal_path);
}

static uint64_t trial_of(const cJSON *line)
{
    SCOPED char *space = journal_line_space(line);
    SCOPED char *config = cJSON_PrintUnformatted(json_get(line, "config"));
    return hash_string(hash_string(HASH_START, space), config);
}

// The trial's mark in this boot.
static char *mark_path(const char *folder, const cJSON *line)
{
    SCOPED char *boot = file_read_text(BOOT_ID_PATH, LARGEST_MARK, IGNORE_ERROR);
    return xasprintf("%s/%016" PRIx64 "-%s", folder, trial_of(line),
                     boot ? text_trim(boot) : "unknown");
}

static cJSON *crash_line(const JournalTrial *trial)
{
    return journal_line(trial, &(TrialResult){TRIAL_CRASHED, (char[]){REASON}, (char[]){""}});
}

// Of the files in the folder, if there is one, but for the hidden ones.
static Strings names_in(const char *folder)
{
    Strings names = {0};
    DIR *listing = opendir(folder);
    for (const struct dirent *entry; listing && (entry = readdir(listing));)
        if (entry->d_name[0] != '.')
            strings_add(&names, entry->d_name);
    if (listing)
        closedir(listing);
    return names;
}

bool in_flight_is_suspect(const char *journal_path, const JournalTrial *trial)
{
    SCOPED_JSON cJSON *line = crash_line(trial);
    SCOPED char *folder = folder_of(journal_path);
    SCOPED char *prefix = xasprintf("%016" PRIx64 "-", trial_of(line));
    SCOPED_STRINGS Strings names = names_in(folder);
    vector_each (name, &names)
        if (text_starts_with(*name, prefix))
            return true;
    return false;
}

HeldMark in_flight_mark(const char *journal_path, const JournalTrial *trial)
{
    struct stat journal;
    if (stat(journal_path, &journal) != 0 || !S_ISREG(journal.st_mode))
        return (HeldMark){.lock = -1};
    SCOPED_JSON cJSON *line = crash_line(trial);
    SCOPED char *folder = folder_of(journal_path), *path = mark_path(folder, line);
    SCOPED char *json = cJSON_PrintUnformatted(line);
    if (!file_make_folders(folder, IGNORE_ERROR) ||
        !file_write_atomic(path, json, strlen(json), IGNORE_ERROR))
        return (HeldMark){.lock = -1};
    HeldMark mark = {xstrdup(path), open(path, O_RDWR | O_CLOEXEC)};
    flock(mark.lock, LOCK_EX | LOCK_NB);
    return mark;
}

// Closed first, since NFS keeps a file that is removed while open under another name.
void in_flight_unmark(HeldMark *mark)
{
    if (mark->lock >= 0)
        close(mark->lock);
    if (mark->path)
        unlink(mark->path);
    free(mark->path);
}

static bool is_held(const char *path)
{
    int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (descriptor < 0)
        return false;
    bool held = flock(descriptor, LOCK_SH | LOCK_NB) != 0 && errno == EWOULDBLOCK;
    close(descriptor);
    return held;
}

// A mark of this boot is cleared: its tuner was killed, but the machine lived.
// So is one that was never completed, since its trial didn't start.
static Mark read_mark(const char *folder, const char *path)
{
    SCOPED char *text = file_read_text(path, LARGEST_MARK, IGNORE_ERROR);
    Mark mark = {xstrdup(path), cJSON_Parse(text), .cleared = true};
    if (!journal_line_fault(mark.line)) {
        SCOPED char *of_this_boot = mark_path(folder, mark.line);
        mark.trial = trial_of(mark.line);
        mark.cleared = text_starts_with(path, of_this_boot);
    }
    return mark;
}

static Marks read_marks(const char *journal_path)
{
    Marks marks = {0};
    SCOPED char *folder = folder_of(journal_path);
    SCOPED_STRINGS Strings names = names_in(folder);
    vector_each (name, &names) {
        SCOPED char *path = xasprintf("%s/%s", folder, *name);
        if (!is_held(path))
            vector_push(&marks, read_mark(folder, path));
    }
    return marks;
}

// A trial that has ended since is harmless, or known to be bad. The stamps sort as text.
static void clear_if_ended(const cJSON *line, void *context)
{
    Marks *marks = context;
    uint64_t trial = trial_of(line);
    vector_each (mark, marks)
        mark->cleared |= mark->trial == trial &&
                         strcmp(json_string(line, "at"), json_string(mark->line, "at")) >= 0;
}

static bool blame_if_repeated(const char *journal_path, Marks *marks, const Mark *suspect,
                              Task *task, Error *error)
{
    int boots = 0;
    vector_each (mark, marks)
        boots += !mark->cleared && mark->trial == suspect->trial;
    if (boots < BOOTS_TO_BLAME)
        return true;
    if (!journal_append(journal_path, suspect->line, error))
        return false;
    task_note(task, "%s #%" PRId64 " on %s counts as crashed: " REASON ". --fresh tries it again.",
              json_string(suspect->line, "kernel"), json_integer(suspect->line, "index"),
              json_string(suspect->line, "layer"));
    vector_each (mark, marks)
        mark->cleared |= mark->trial == suspect->trial;
    return true;
}

bool in_flight_review(const char *journal_path, Task *task, Error *error)
{
    SCOPED Marks marks = read_marks(journal_path);
    bool ok = marks.count == 0 || !file_exists(journal_path) ||
              journal_read(journal_path, task, clear_if_ended, &marks, NULL, error);
    vector_each (mark, &marks)
        ok = ok && (mark->cleared || blame_if_repeated(journal_path, &marks, mark, task, error));
    vector_each (mark, &marks) {
        if (mark->cleared)
            unlink(mark->path);
        cJSON_Delete(mark->line);
        free(mark->path);
    }
    return ok;
}

bool in_flight_froze(const cJSON *line)
{
    return strcmp(json_string(line, "reason"), REASON) == 0;
}

void in_flight_tidy(const char *journal_path)
{
    SCOPED char *folder = folder_of(journal_path);
    rmdir(folder);
}
