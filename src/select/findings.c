#include "select/findings.h"

#include "base/file.h"
#include "base/hash.h"
#include "device/drivers.h"
#include "layer/spec.h"

#include <fcntl.h>
#include <inttypes.h>
#include <pthread.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define FOLDER "wrong"

enum { LARGEST_FINDING = 1 << 16, LONGEST_REASON = 300 };

// One that has no file.
typedef struct {
    char *path, *why;
    const Device *failed_on; // NULL if it is wrong
} Unstored;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static VECTOR(Unstored) unstored;
static _Atomic uint64_t changes; // by this process

// Few kernels have a folder, so most look-ups end here.
static char *folder_of(const Kernel *kernel)
{
    SCOPED char *name = xasprintf(FOLDER "/%s", kernel->fingerprint);
    return file_data_path(name);
}

static char *describe(const KernelUse *use, const Layer *layer)
{
    SCOPED char *spec = spec_format(layer), *config = config_format(use->kernel, use->config);
    return xasprintf("kernel: %s\nconfig: %s\ntolerance: %g\nlayer: %s\ndevice: %s\n"
                     "driver: %s\n",
                     use->kernel->name, config, use->kernel->tolerance, spec, use->device->name,
                     use->device->driver);
}

static char *path_of(const KernelUse *use, const char *folder)
{
    Layer unpadded = *use->layer;
    for (int i = 0; i < unpadded.input_count; i++)
        tensor_unpad(&unpadded.inputs[i]);
    tensor_unpad(&unpadded.output);
    SCOPED char *key = describe(use, &unpadded);
    return xasprintf("%s/%016" PRIx64 ".txt", folder, hash_string(HASH_START, key));
}

static void add_unstored(const char *path, const char *what, const char *reason,
                         const Device *failed_on)
{
    pthread_mutex_lock(&lock);
    vector_push(&unstored, (Unstored){xstrdup(path), xasprintf("%s: %s", what, reason), failed_on});
    changes++;
    pthread_mutex_unlock(&lock);
}

static void announce_change(void)
{
    SCOPED char *folder = file_data_path(FOLDER);
    utimensat(AT_FDCWD, folder, NULL, 0);
    changes++;
}

static char *settings_line(void)
{
    SCOPED char *hash = driver_settings_hash();
    return xasprintf("\nenvironment: %s", hash);
}

// NULL when it is absent or unreadable.
static char *read_file(const char *path)
{
    return file_is_stream(path) ? NULL : file_read_text(path, LARGEST_FINDING, IGNORE_ERROR);
}

void findings_add_wrong(const KernelUse *use, const char *reason)
{
    SCOPED char *folder = folder_of(use->kernel), *path = path_of(use, folder);
    SCOPED char *details = describe(use, use->layer), *settings = settings_line();
    SCOPED char *text = xasprintf("%s%s\n%s", reason, settings, details);
    if (file_is_stream(path) || !file_make_folders(folder, IGNORE_ERROR) ||
        !file_write_atomic(path, text, strlen(text), IGNORE_ERROR))
        add_unstored(path, "it was found wrong", reason, NULL);
    announce_change();
}

void findings_add_pass(const KernelUse *use)
{
    SCOPED char *folder = folder_of(use->kernel), *path = path_of(use, folder);
    SCOPED char *text = read_file(path), *settings = settings_line();
    if (text && !strstr(text, settings) && unlink(path) == 0)
        announce_change();
}

void findings_add_failure(const KernelUse *use, const char *reason)
{
    SCOPED char *folder = folder_of(use->kernel), *path = path_of(use, folder);
    add_unstored(path, "it failed to verify", reason, use->device);
}

void findings_forget_failures(const Device *device)
{
    pthread_mutex_lock(&lock);
    size_t kept = 0;
    vector_each (finding, &unstored) {
        if (finding->failed_on != device) {
            unstored.items[kept++] = *finding;
        } else {
            free(finding->path);
            free(finding->why);
        }
    }
    unstored.count = kept;
    changes++;
    pthread_mutex_unlock(&lock);
}

// The file's name is the finding, so one that can't be read still counts.
static char *read_stored(const char *path)
{
    if (!file_exists(path))
        return NULL;
    SCOPED char *text = read_file(path);
    const char *reason = text ? text : path;
    size_t line = strcspn(reason, "\r\n"), most = text_whole_characters(reason, LONGEST_REASON);
    return xasprintf("it was found wrong: %.*s", (int)(line < most ? line : most), reason);
}

static char *look_up(const KernelUse *use, bool only_wrong)
{
    if (!use->kernel->source)
        return NULL;
    SCOPED char *folder = folder_of(use->kernel);
    char *why = NULL;
    bool has_folder = file_exists(folder);
    pthread_mutex_lock(&lock);
    SCOPED char *path = has_folder || unstored.count ? path_of(use, folder) : NULL;
    vector_each (finding, &unstored)
        if (!why && (!finding->failed_on || (!only_wrong && finding->failed_on == use->device)) &&
            strcmp(finding->path, path) == 0)
            why = xstrdup(finding->why);
    pthread_mutex_unlock(&lock);
    return why || !has_folder ? why : read_stored(path);
}

char *findings_why_wrong(const KernelUse *use)
{
    return look_up(use, true);
}

bool findings_is_wrong(const KernelUse *use)
{
    SCOPED char *why = look_up(use, true);
    return why != NULL;
}

char *findings_why_unfit(const KernelUse *use)
{
    return look_up(use, false);
}

uint64_t findings_revision(void)
{
    SCOPED char *folder = file_data_path(FOLDER);
    struct stat status;
    bool stored = stat(folder, &status) == 0;
    return changes + (stored ? hash_bytes(HASH_START, &status.st_mtim, sizeof status.st_mtim) : 0);
}
