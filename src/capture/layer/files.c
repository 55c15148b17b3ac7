// The files of a capture: private, and within its size limit. No descriptor stays open, since
// programs close those that they don't know.
#include "capture/layer/layer.h"

#include <fcntl.h>
#include <stdarg.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#define OVER_LIMIT "its data would take the folder over its size limit; raise that with --limit"
#define NOT_WRITTEN "its data couldn't be written; is the disk full?"

static char *capture_folder;

bool files_start(const char *folder)
{
    return (capture_folder = strdup(folder));
}

char *files_path(const char *format, ...)
{
    char name[128], *path;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(name, sizeof name, format, arguments);
    va_end(arguments);
    return asprintf(&path, "%s/%s", capture_folder, name) < 0 ? NULL : path;
}

void *files_map(const char *path, const char *magic, size_t least_bytes)
{
    int file = open(path, O_RDWR | O_CLOEXEC);
    if (file < 0)
        return NULL;
    struct stat status;
    void *bytes = MAP_FAILED;
    if (fstat(file, &status) == 0 && (size_t)status.st_size >= least_bytes)
        bytes = mmap(NULL, (size_t)status.st_size, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    close(file);
    return bytes != MAP_FAILED && memcmp(bytes, magic, strlen(magic)) == 0 ? bytes : NULL;
}

char *files_read(const char *path, size_t limit, size_t *length)
{
    struct stat status;
    if (stat(path, &status) != 0 || !S_ISREG(status.st_mode) || (size_t)status.st_size > limit)
        return NULL;
    *length = (size_t)status.st_size;
    FILE *file = fopen(path, "re");
    char *bytes = file ? calloc(*length + 1, 1) : NULL;
    if (bytes && fread(bytes, 1, *length, file) != *length) {
        free(bytes);
        bytes = NULL;
    }
    if (file)
        fclose(file);
    return bytes;
}

static const char *reserve(size_t length, bool within_limit)
{
    // Beyond it, a signal would end the program.
    struct rlimit most;
    if (getrlimit(RLIMIT_FSIZE, &most) == 0 && length > most.rlim_cur)
        return "its data is larger than `ulimit -f` allows";
    if (atomic_fetch_add(&counts->bytes, length) + length <= counts->most_bytes || !within_limit)
        return NULL;
    counts->bytes -= length;
    return OVER_LIMIT;
}

const char *files_write(char *path, const void *bytes, size_t length, bool within_limit)
{
    char *draft = NULL;
    if (!path || asprintf(&draft, "%s.XXXXXX", path) < 0) {
        free(path);
        return NO_MEMORY;
    }
    const char *failure = reserve(length, within_limit);
    if (!failure) {
        int file = mkostemp(draft, O_CLOEXEC);
        bool written = file >= 0 && write(file, bytes, length) == (ssize_t)length;
        if (file < 0 || close(file) != 0 || !written || rename(draft, path) != 0) {
            unlink(draft);
            counts->bytes -= length;
            failure = NOT_WRITTEN;
        }
    }
    free(draft);
    free(path);
    return failure;
}

const char *files_create_mapped(char *path, size_t length, void **bytes)
{
    const char *failure = path ? reserve(length, true) : NO_MEMORY;
    if (!failure) {
        int file = open(path, O_RDWR | O_CREAT | O_TRUNC | O_CLOEXEC | O_NOFOLLOW, 0600);
        // On a full disk, writing to a hole would end the program.
        void *mapped = file >= 0 && posix_fallocate(file, 0, (off_t)length) == 0
                           ? mmap(NULL, length, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0)
                           : MAP_FAILED;
        if (file >= 0)
            close(file);
        if (mapped == MAP_FAILED) {
            files_remove(path, length);
            return NOT_WRITTEN;
        }
        *bytes = mapped;
    }
    free(path);
    return failure;
}

void files_remove(char *path, size_t length)
{
    if (path)
        unlink(path);
    counts->bytes -= length;
    free(path);
}
