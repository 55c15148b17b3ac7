// A kernel's source, in the pager or the user's editor. Before editing, a built-in one is copied to
// the data folder, and the copy is used from then on.
#include "base/embedded.h"
#include "base/file.h"
#include "ui/tui/terminal/terminal.h"
#include "ui/tui/views/candidates.h"
#include "ui/tui/views/panes.h"

#include <string.h>

enum { EDITOR_CHECK_MS = 100 };

// Tuning goes on behind the editor.
static bool serve_jobs(void *context)
{
    Explorer *explorer = context;
    struct pollfd descriptors[MAX_JOBS];
    size_t count = dispatch_descriptors(explorer->workspace, descriptors);
    poll(descriptors, count, count ? EDITOR_CHECK_MS : 0);
    runner_serve(explorer);
    return explorer->workspace->jobs.count > 0;
}

// A copy from an earlier run may hold the user's work, so it is kept.
static bool copy_embedded(const char *path, const char *folder, Error *error)
{
    SCOPED char *copy = xasprintf("%s/%s", folder, basename(path));
    const char *text = embedded_text(path);
    return file_exists(copy) || file_write_atomic(copy, text, strlen(text), error);
}

static bool edit_copy(Explorer *explorer, const Kernel *kernel, Error *error)
{
    SCOPED char *name = xasprintf("kernels/%s", kernel->name), *folder = file_data_path(name);
    SCOPED char *source = xasprintf("%s/%s", folder, basename(kernel->source_path));
    SCOPED char *quoted = words_quote(folder);
    bool edited = file_make_folders(folder, error) &&
                  copy_embedded(kernel->manifest_path, folder, error) &&
                  copy_embedded(kernel->source_path, folder, error) &&
                  terminal_edit(source, serve_jobs, explorer, error);
    if (edited)
        runner_run(explorer, ORIGIN_KEY, "kernels %s", quoted);
    return edited;
}

// NULL, with a message, for a kernel that has none.
static const Kernel *kernel_with_source(View *view)
{
    const Kernel *kernel = candidates_selected((CandidatesView *)view)->kernel;
    if (!kernel->source_path)
        explorer_say(view->explorer, STYLE_WARNING, "%s has no source here; i shows its manifest",
                     kernel->name);
    return kernel->source_path ? kernel : NULL;
}

void kernel_read_source(View *view)
{
    const Kernel *kernel = kernel_with_source(view);
    if (kernel)
        pager_open(view->explorer, kernel->source_path, kernel->source);
}

void kernel_edit_source(View *view)
{
    const Kernel *kernel = kernel_with_source(view);
    Error error;
    if (!kernel)
        return;
    if (kernel->embedded ? !edit_copy(view->explorer, kernel, &error)
                         : !terminal_edit(kernel->source_path, serve_jobs, view->explorer, &error))
        explorer_say(view->explorer, STYLE_BAD, "error: %s", error.message);
    else if (!kernel->embedded)
        runner_run(view->explorer, ORIGIN_KEY, "kernel reload");
}
