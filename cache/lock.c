#include "cache/lock.h"

#include "base/file.h"

#include <dirent.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

// file_write_atomic names them NAME.PROCESS-SERIAL.tmp.
static bool is_temporary_of(const char *name, const char *candidate)
{
    int end = 0;
    if (text_starts_with(candidate, name))
        sscanf(candidate + strlen(name), ".%*[0-9]-%*[0-9].tmp%n", &end);
    return end && !candidate[strlen(name) + (size_t)end];
}

int lock_cache(const char *path, Error *error)
{
    int lock = file_lock(path, error);
    char *target = file_follow_links(path), *folder = file_folder_of(target);
    DIR *listing = lock >= 0 ? opendir(folder) : NULL;
    if (listing) {
        for (const struct dirent *item; (item = readdir(listing));)
            if (is_temporary_of(basename(target), item->d_name))
                unlinkat(dirfd(listing), item->d_name, 0);
        closedir(listing);
    }
    free(folder);
    free(target);
    return lock;
}
