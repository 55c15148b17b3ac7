#include "context/used_files.h"

#include "base/file.h"
#include "context/cache/caches.h"
#include "context/problems.h"
#include "model/model.h"
#include "tune/journal/journal.h"

void used_files_add(UsedFiles *files, const char *path, const char *role, FileContent content)
{
    if (path)
        vector_push(files, (UsedFile){xstrdup(path), role, content});
}

void used_files_add_all(UsedFiles *files, const Strings *paths, const char *role,
                        FileContent content)
{
    vector_each (path, paths)
        used_files_add(files, *path, role, content);
}

static void add_cache(UsedFiles *files, const char *path, const char *role)
{
    used_files_add(files, path, role, CONTENT_CACHE);
    vector_push(files, (UsedFile){journal_path_for(path), "the journal", CONTENT_JOURNAL});
}

static void add_caches(UsedFiles *files, const Context *context)
{
    const OpenCaches *caches = context->caches;
    if (caches->named)
        add_cache(files, caches->named, "the open cache");
    if (caches->tuned)
        add_cache(files, caches->tuned, "the cache that tuning writes");
    vector_each (file, &caches->files)
        add_cache(files, draft_path(file->draft), "the open cache");
    vector_each (device, &context->devices) {
        SCOPED char *path = open_caches_tuning_path(context, *device);
        add_cache(files, path, "the device's cache");
    }
    if (caches->merge) {
        used_files_add_all(files, &caches->merge->paths, "the open merge's file", CONTENT_CACHE);
        used_files_add(files, caches->merge->base_path, "the open merge's base", CONTENT_CACHE);
    }
}

static void add_profile(UsedFiles *files, const char *path)
{
    char *file = path ? device_profile_file(path) : NULL;
    used_files_add(files, file, "the open profile", CONTENT_OTHER);
    free(file);
}

static void add_open_files(UsedFiles *files, const Context *context)
{
    add_caches(files, context);
    if (context->model)
        used_files_add_all(files, &context->model->files, "the open model's file", CONTENT_OTHER);
    else if (context->openvino.model || context->rows.kind)
        used_files_add(files, context->layers_origin, "the open file", CONTENT_OTHER);
    else
        used_files_add(files, context->layers_origin, "the open layer file", CONTENT_LAYERS);
    if (context_problems(context))
        vector_each (problem, &context_problems(context)->problems)
            used_files_add_all(files, &(*problem)->files, "the open problem's file", CONTENT_OTHER);
    vector_each (device, &context->devices)
        add_profile(files, (*device)->profile_path);
    add_profile(files, context->requested_device);
    used_files_add_all(files, &context->kernel_files, "the kernel's file", CONTENT_OTHER);
}

// Whether or not it is open, a file that has a journal beside it holds hours of tuning.
static void add_tuned_cache(UsedFiles *files, const char *output)
{
    SCOPED char *target = file_follow_links(output), *journal = journal_path_for(target);
    if (file_exists(target) && file_exists(journal))
        used_files_add(files, target, "a tuned cache,", CONTENT_CACHE);
}

// The devices' own caches have no names until the devices are listed.
static void list_devices_for(Context *context, const char *output)
{
    SCOPED char *target = file_follow_links(output), *folder = file_folder_of(target);
    SCOPED char *data_folder = file_data_path("");
    if (!context->caches->tuned && file_is_same(folder, data_folder))
        context_device(context, IGNORE_ERROR);
}

UsedFiles context_used_files(Context *context, const char *output, FileContent content)
{
    UsedFiles files = {0};
    list_devices_for(context, output);
    if (content != CONTENT_CACHE)
        add_tuned_cache(&files, output);
    add_open_files(&files, context);
    return files;
}

bool used_files_check(UsedFiles *files, const char *output, FileContent content, bool updates,
                      Error *error)
{
    // A cache that doesn't exist yet has nothing to lose to another.
    updates |= content == CONTENT_CACHE && !file_exists(output);
    bool ok = true;
    vector_each (file, files) {
        if (ok && !(updates && file->content == content) && file_is_same(file->path, output))
            ok =
                error_set(error, ERROR_USAGE, "writing %s would replace %s %s; choose another name",
                          output, file->role, file->path);
        free(file->path);
    }
    vector_free(files);
    return ok;
}
