#include "command/overwrite.h"

#include "base/file.h"
#include "base/words.h"
#include "command/parse.h"
#include "command/workspace.h"
#include "context/caches.h"
#include "model/model.h"
#include "tune/journal/journal.h"

#include <string.h>
#include <unistd.h>

typedef enum { CONTENT_OTHER, CONTENT_CACHE, CONTENT_JOURNAL, CONTENT_LAYERS } Content;

// Whose next state an output is, so that it may go to that file.
typedef enum {
    UPDATES_NOTHING,
    UPDATES_ARGUMENTS, // or without any, the current cache
    UPDATES_MERGE_SIDES,
    UPDATES_ANY, // any file with its kind of content
} Updates;

typedef struct {
    const char *command;
    size_t argument; // the one that is an output, counting from 1; 0 for none
    Content content;
    Updates updates;
} Writer;

static const Writer writers[] = {
    {"device save", 1},
    {"export", 2},
    {"history save", 1},
    {"layer save", 1, CONTENT_LAYERS, UPDATES_ANY},
    {"cache convert", 0, CONTENT_CACHE, UPDATES_ARGUMENTS},
    {"cache merge", 0, CONTENT_CACHE, UPDATES_ARGUMENTS},
    {"cache repair", 0, CONTENT_CACHE, UPDATES_ARGUMENTS},
    {"cache save", 0, CONTENT_CACHE, UPDATES_ARGUMENTS},
    {"merge save", 0, CONTENT_CACHE, UPDATES_MERGE_SIDES},
    {"cache verify", 0, CONTENT_JOURNAL, UPDATES_ANY},
    {"tune", 0, CONTENT_JOURNAL, UPDATES_ANY},
};

typedef struct {
    char *path;
    const char *role;
    Content content;
} UsedFile;

typedef VECTOR(UsedFile) UsedFiles;

static Writer writer_for(const Command *command)
{
    for (size_t i = 0; i < COUNT_OF(writers); i++)
        if (strcmp(writers[i].command, command->name) == 0)
            return writers[i];
    return (Writer){command->name};
}

// In [NAME=]FILE, both may hold a '=' too, and only the model could tell.
static void add_readings(const OptionUse *use, Strings *paths)
{
    strings_add(paths, use->value);
    if (text_starts_with(use->option->value, "[NAME=]"))
        for (const char *equals = use->value; (equals = strchr(equals, '=')); equals++)
            strings_add(paths, equals + 1);
}

static void list_paths(const Invocation *invocation, Strings *outputs, Strings *inputs)
{
    Writer writer = writer_for(invocation->command);
    for (size_t i = 0; i < invocation->arguments.count; i++) {
        if (i + 1 == writer.argument)
            strings_add(outputs, invocation->arguments.items[i]);
        else if (invocation->command->completion == COMPLETE_PATH)
            strings_add(inputs, invocation->arguments.items[i]);
    }
    const char *output = writer.content == CONTENT_JOURNAL ? "journal" : "output";
    vector_each (use, &invocation->options)
        if (use->option->completion == COMPLETE_PATH)
            add_readings(use, strcmp(use->option->name, output) == 0 ? outputs : inputs);
}

static void add_file(UsedFiles *files, const char *path, const char *role, Content content)
{
    if (path)
        vector_push(files, (UsedFile){xstrdup(path), role, content});
}

static void add_files(UsedFiles *files, const Strings *paths, const char *role, Content content)
{
    vector_each (path, paths)
        add_file(files, *path, role, content);
}

static void add_cache(UsedFiles *files, const char *path, const char *role)
{
    add_file(files, path, role, CONTENT_CACHE);
    vector_push(files, (UsedFile){journal_path_for(path), "the journal", CONTENT_JOURNAL});
}

static void add_caches(UsedFiles *files, const Workspace *workspace)
{
    const OpenCaches *caches = workspace->context->caches;
    if (caches->named)
        add_cache(files, caches->named, "the open cache");
    if (caches->tuned)
        add_cache(files, caches->tuned, "the cache that tuning writes");
    if (caches->tuned)
        add_cache(files, caches->tuned, "the cache being tuned");
    vector_each (file, &caches->files)
        add_cache(files, draft_path(file->draft), "the open cache");
    vector_each (device, &workspace->context->devices) {
        char *path = open_caches_tuning_path(workspace->context, *device);
        add_cache(files, path, "the device's cache");
        free(path);
    }
    if (caches->merge) {
        add_files(files, &caches->merge->paths, "the open merge's file", CONTENT_CACHE);
        add_file(files, caches->merge->base_path, "the open merge's base", CONTENT_CACHE);
    }
}

static void add_jobs(UsedFiles *files, const Workspace *workspace)
{
    vector_each (job, &workspace->jobs) {
        Statements statements = {0};
        Parsed parsed = {0};
        Strings paths = {0};
        if (words_split((*job)->line, &statements) &&
            parse_words(&statements.items[0].words, &parsed, &(Error){0}))
            list_paths(&parsed.invocation, &paths, &paths);
        add_files(files, &paths, "a running job's file", writer_for((*job)->command).content);
        strings_free(&paths);
        parsed_free(&parsed);
        statements_free(&statements);
    }
}

static void add_open_files(UsedFiles *files, const Workspace *workspace)
{
    add_caches(files, workspace);
    if (workspace->context->model)
        add_files(files, &workspace->context->model->files, "the open model's file", CONTENT_OTHER);
    else
        add_file(files, workspace->context->layers_origin, "the open layer file", CONTENT_LAYERS);
    vector_each (device, &workspace->context->devices)
        add_file(files, (*device)->profile_path, "the open profile", CONTENT_OTHER);
    add_file(files,
             workspace->context->requested_device && !workspace->context->device
                 ? workspace->context->requested_device
                 : NULL,
             "the open profile", CONTENT_OTHER);
    add_files(files, &workspace->context->kernel_files, "the kernel's file", CONTENT_OTHER);
    add_file(files, workspace->script_path, "the running script", CONTENT_OTHER);
    add_jobs(files, workspace);
}

static bool any_is_same(const Strings *paths, const char *path)
{
    vector_each (other, paths)
        if (file_is_same(*other, path))
            return true;
    return false;
}

static bool is_update(Workspace *workspace, const Invocation *invocation, const char *output)
{
    Updates updates = writer_for(invocation->command).updates;
    const MergeSession *merge = open_caches_merge(workspace->context);
    if (updates == UPDATES_MERGE_SIDES)
        return merge && any_is_same(&merge->paths, output);
    if (updates != UPDATES_ARGUMENTS)
        return updates == UPDATES_ANY;
    if (invocation->arguments.count)
        return any_is_same(&invocation->arguments, output);
    char *current = open_caches_current_path(workspace->context, &(Error){0});
    bool is_current = current && file_is_same(current, output);
    free(current);
    return is_current;
}

// Whether or not it is open, a file that has a journal beside it holds hours of tuning.
static void add_tuned_cache(UsedFiles *files, const char *output)
{
    char *target = file_follow_links(output), *journal = journal_path_for(target);
    if (file_exists(target) && file_exists(journal))
        add_file(files, target, "a tuned cache,", CONTENT_CACHE);
    free(journal);
    free(target);
}

// The devices' own caches have no names until the devices are listed.
static void list_devices_for(Workspace *workspace, const char *output)
{
    char *target = file_follow_links(output), *folder = file_folder_of(target);
    char *data_folder = file_data_path("");
    if (!workspace->context->caches->tuned && file_is_same(folder, data_folder))
        context_device(workspace->context, &(Error){0});
    free(data_folder);
    free(folder);
    free(target);
}

static bool check_file(Workspace *workspace, const Invocation *invocation, const char *output,
                       const Strings *inputs, Error *error)
{
    Content content = writer_for(invocation->command).content;
    UsedFiles files = {0};
    list_devices_for(workspace, output);
    if (content != CONTENT_CACHE)
        add_tuned_cache(&files, output);
    add_open_files(&files, workspace);
    add_files(&files, inputs, "its input", content == CONTENT_CACHE ? content : CONTENT_OTHER);
    // A cache that doesn't exist yet has nothing to lose to another.
    bool updates = is_update(workspace, invocation, output) ||
                   (content == CONTENT_CACHE && !file_exists(output));
    bool ok = true;
    vector_each (file, &files) {
        if (ok && !(updates && file->content == content) && file_is_same(file->path, output))
            ok =
                error_set(error, ERROR_USAGE, "writing %s would replace %s %s; choose another name",
                          output, file->role, file->path);
        free(file->path);
    }
    vector_free(&files);
    return ok;
}

static bool check_stdout(const Workspace *workspace, const Invocation *invocation, Error *error)
{
    if (writer_for(invocation->command).content == CONTENT_JOURNAL)
        return error_set(error, ERROR_USAGE, "a journal is read too, so it must be a file");
    return !workspace->full_screen ||
           error_set(error, ERROR_USAGE, "the explorer has no standard output; name a file");
}

bool overwrite_check(Workspace *workspace, const Invocation *invocation, Error *error)
{
    Strings outputs = {0}, inputs = {0};
    list_paths(invocation, &outputs, &inputs);
    bool ok = true;
    for (size_t i = 0; i < outputs.count && ok; i++) {
        const char *output = outputs.items[i];
        bool is_discarded = file_is_same(output, "/dev/null");
        if (!is_discarded && any_is_same(&(Strings){outputs.items, i}, output))
            ok = error_set(error, ERROR_USAGE, "%s is given for two outputs", output);
        else if (!is_discarded && file_is_stdout(output))
            ok = check_stdout(workspace, invocation, error);
        if (ok && !is_discarded && strcmp(output, "-") != 0)
            ok = check_file(workspace, invocation, output, &inputs, error);
    }
    strings_free(&outputs);
    strings_free(&inputs);
    return ok;
}

bool overwrite_takes_stdout(const Invocation *invocation)
{
    Strings outputs = {0}, inputs = {0};
    list_paths(invocation, &outputs, &inputs);
    bool takes = false;
    vector_each (output, &outputs)
        takes |= file_is_stdout(*output) && !file_is_same(*output, "/dev/null");
    strings_free(&outputs);
    strings_free(&inputs);
    return takes;
}
