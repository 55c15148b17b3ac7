#include "support.h"

#include "base/file.h"
#include "layer/spec.h"

#include <ftw.h>
#include <stdio.h>
#include <unistd.h>

static char scratch_folder[] = "/tmp/tunescope-test-XXXXXX";

Layer layer_from(const char *spec)
{
    Layer layer;
    Error error;
    ck_assert_msg(spec_parse(spec, &layer, &error), "%s: %s", spec, error.message);
    return layer;
}

char *scratch_path(const char *name)
{
    // Check runs each test in a process of its own, so tests never share a file.
    Error error;
    char *folder = xasprintf("%s/%ld", scratch_folder, (long)getpid());
    assert_ok(file_make_folders(folder, &error), error);
    char *path = xasprintf("%s/%s", folder, name);
    free(folder);
    return path;
}

char *scratch_file(const char *name, const char *content)
{
    Error error;
    char *path = scratch_path(name);
    assert_ok(file_write_atomic(path, content, strlen(content), &error), error);
    return path;
}

void scratch_create(void)
{
    if (!mkdtemp(scratch_folder))
        abort();
    setenv("XDG_DATA_HOME", scratch_folder, true);
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *walk)
{
    (void)status, (void)type, (void)walk;
    return remove(path);
}

void scratch_remove(void)
{
    nftw(scratch_folder, remove_entry, 16, FTW_DEPTH | FTW_PHYS);
}
