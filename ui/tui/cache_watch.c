// Notices, without polling, that someone else has changed the open cache's file.
#include "ui/tui/explorer.h"

#include "base/file.h"
#include "context/cache/caches.h"
#include "ui/text/render.h"

#include <string.h>
#include <sys/inotify.h>
#include <unistd.h>

CacheWatch cache_watch_new(void)
{
    return (CacheWatch){.descriptor = inotify_init1(IN_NONBLOCK | IN_CLOEXEC), .folder = -1};
}

void cache_watch_free(CacheWatch *watch)
{
    close(watch->descriptor);
    free(watch->path);
}

// The folder, since a careful writer replaces the file rather than changing it.
static void follow(CacheWatch *watch, const char *path)
{
    if (watch->folder >= 0 && strcmp(watch->path, path) == 0)
        return;
    SCOPED char *target = file_follow_links(path), *folder = file_folder_of(target);
    inotify_rm_watch(watch->descriptor, watch->folder);
    watch->folder = inotify_add_watch(watch->descriptor, folder, IN_CLOSE_WRITE | IN_MOVED_TO);
    free(watch->path);
    watch->path = xstrdup(path);
}

static void announce(Explorer *explorer, const Draft *draft)
{
    SCOPED CacheEntries conflicts = {0};
    draft_conflicts(draft, &conflicts);
    const char *name = basename(draft_path(draft));
    explorer_echo(explorer, "");
    if (conflicts.count)
        explorer_say(explorer, STYLE_WARNING, "%s changed on disk, in %s that you edited too", name,
                     render_count((int64_t)conflicts.count, "entry", "entries"));
    else
        explorer_say(explorer, STYLE_PLAIN, "%s changed on disk and was read again%s", name,
                     draft_has_edits(draft) ? "; your edits are kept" : "");
}

bool cache_watch_serve(CacheWatch *watch, Explorer *explorer)
{
    char events[4096];
    while (read(watch->descriptor, events, sizeof events) > 0)
        watch->has_events = true;
    Workspace *workspace = explorer->workspace;
    const Draft *draft = open_caches_peek(workspace->context);
    if (draft)
        follow(watch, draft_path(draft));
    // A job's own writes reach the open cache by themselves.
    if (!draft || !watch->has_events || workspace->jobs.count)
        return false;
    watch->has_events = false;
    if (!open_caches_refresh(workspace->context))
        return false;
    workspace->context->revision++;
    announce(explorer, draft);
    return true;
}
