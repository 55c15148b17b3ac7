// kernel new: writes a manifest and a source, from a template or from the kind's built-in kernel.
#include "command/kernel/commands.h"

#include "base/embedded.h"
#include "base/file.h"
#include "base/words.h"
#include "catalog/catalog.h"
#include "layer/kind.h"

#include <ctype.h>
#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

enum { LONGEST_NAME = 100 };

typedef struct {
    char *path, *content;
} NewFile;

// `text` with its first `old` replaced. The caller frees it.
static char *replaced(const char *text, const char *old, const char *new)
{
    const char *at = strstr(text, old);
    return xasprintf("%.*s%s%s", (int)(at - text), text, new, at + strlen(old));
}

static const char *starting_text(const char *pattern, const char *extension)
{
    char *name = replaced(pattern, "*", extension), *path = xasprintf("kernels/%s", name);
    const char *text = embedded_text(path);
    free(path);
    free(name);
    return text;
}

static char *manifest_for(LayerKind kind, const char *pattern, bool skeleton)
{
    const char *text = starting_text(pattern, "json");
    char *manifest = xstrdup(text);
    if (kind == KIND_CONV_ELTWISE) {
        char *of_kind = replaced(text, "\"conv\"", "\"conv_eltwise\"");
        free(manifest);
        manifest = replaced(of_kind, "\"grouped\"", "\"grouped\", \"stride\", \"rw_out_opt\"");
        free(of_kind);
    }
    if (!skeleton)
        return manifest;
    // A kernel that computes nothing yet must never be chosen by its priority.
    const char *priority = strstr(manifest, "\"priority\"");
    char *last = xasprintf("%.*s\"priority\": \"tutorial\"%s", (int)(priority - manifest), manifest,
                           strchr(priority, ','));
    free(manifest);
    return last;
}

// The entry point is the last function of every starting point.
static char *without_body(const char *source)
{
    const char *body = strstr(strstr(source, "\n__kernel void "), "\n{\n");
    return xasprintf(
        "%.*s\n{\n    // Fill in: write every element of the output, and nothing else. "
        "tunescope-layers(5) defines\n    // the layer, and `kernel check` fails "
        "until this computes it.\n}\n",
        (int)(body - source), source);
}

static bool check_name(const char *name, Error *error)
{
    size_t length = 0;
    while (isalnum((unsigned char)name[length]) || name[length] == '_' || name[length] == '-')
        length++;
    if (name[length] || length == 0 || length > LONGEST_NAME || name[0] == '-' ||
        strcmp(name, "all") == 0)
        return error_set(error, ERROR_USAGE,
                         "'%.200s' can't name a kernel: use up to %d letters, digits, _ and -, and "
                         "not 'all'; give the folder with --dir",
                         name, LONGEST_NAME);
    return true;
}

static bool create(const NewFile *file, Error *error)
{
    FILE *stream = fopen(file->path, "wxe");
    if (!stream && errno == EEXIST)
        return error_set(error, ERROR_INPUT, "%s exists already; choose another name, or remove it",
                         file->path);
    if (!stream)
        return error_errno(error, "can't create %s", file->path);
    bool written = fputs(file->content, stream) >= 0;
    if (fclose(stream) == 0 && written)
        return true;
    error_errno(error, "can't write %s", file->path);
    unlink(file->path);
    return false;
}

// The source comes first, since a manifest without one would break its whole folder.
static bool create_both(const NewFile *source, const NewFile *manifest, Error *error)
{
    if (!create(source, error))
        return false;
    if (create(manifest, error))
        return true;
    unlink(source->path);
    return false;
}

static void report(const char *name, const char *folder, const NewFile *source,
                   const NewFile *manifest, Outcome *outcome)
{
    json_add_string(outcome->data, "kernel", name);
    json_add_string(outcome->data, "manifest", manifest->path);
    json_add_string(outcome->data, "source", source->path);
    outcome_say(outcome, "Wrote %s and %s", manifest->path, source->path);
    char *quoted = words_quote(folder);
    outcome_note(outcome, "Next: tunescope --kernels %s kernel check %s", quoted, name);
    free(quoted);

    Error ignored;
    Catalog *built_in = catalog_load(CATALOG_BUILTIN, NULL, &ignored);
    if (built_in && catalog_find(built_in, name))
        outcome_note(outcome, "Once loaded, it replaces the built-in kernel of that name.");
    catalog_free(built_in);
}

bool kernel_new_run(Workspace *workspace, const Invocation *invocation, Outcome *outcome,
                    Error *error)
{
    (void)workspace;
    const char *name = invocation_argument(invocation, 0);
    const char *folder =
        invocation_has(invocation, "dir") ? invocation_value(invocation, "dir") : ".";
    int kind = KIND_CONV;
    if (!*folder)
        return error_set(error, ERROR_USAGE, "--dir is empty; the current folder is '.'");
    if (!check_name(name, error) ||
        !invocation_choice(invocation, "kind", &kind_names, &kind, error) ||
        !file_make_folders(folder, error))
        return false;

    bool skeleton = invocation_has(invocation, "skeleton"), guided = skeleton && kind == KIND_CONV;
    const char *pattern =
        guided ? "templates/conv_skeleton.*.in" : kind_table[kind]->kernel_template;
    const char *code = starting_text(pattern, "cl"),
               *slash = text_ends_with(folder, "/") ? "" : "/";
    NewFile source = {xasprintf("%s%s%s.cl", folder, slash, name),
                      skeleton && !guided ? without_body(code) : xstrdup(code)};
    NewFile manifest = {xasprintf("%s%s%s.json", folder, slash, name),
                        manifest_for((LayerKind)kind, pattern, skeleton)};
    bool ok = create_both(&source, &manifest, error);
    if (ok) {
        report(name, folder, &source, &manifest, outcome);
        json_add_string(outcome->data, "kind", kind_names.names[kind]);
    }
    free(source.path);
    free(source.content);
    free(manifest.path);
    free(manifest.content);
    return ok;
}
