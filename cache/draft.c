#include "cache/draft.h"

#include "base/file.h"
#include "cache/edit.h"
#include "cache/fold.h"
#include "cache/history.h"
#include "cache/lock.h"

#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

// What tells one state of a file from the next. All zero for a missing file.
typedef struct {
    int64_t inode, size, seconds, nanoseconds;
} FileStamp;

struct Draft {
    char *path;
    Cache *saved, *current;
    bool has_edits;
    FileStamp stamp; // from before `saved` was read
    Clashes clashes; // met while folding, with our side kept for now
    History undo, redo;
};

static FileStamp stamp_of(const char *path)
{
    struct stat status;
    if (stat(path, &status) != 0)
        return (FileStamp){0};
    return (FileStamp){(int64_t)status.st_ino, status.st_size, status.st_ctim.tv_sec,
                       status.st_ctim.tv_nsec};
}

// Takes over `current`.
static void set_current(Draft *draft, Cache *current)
{
    cache_release(draft->current);
    draft->current = current;
    draft->has_edits = !cache_same_text(current, draft->saved);
    if (!draft->has_edits)
        clashes_free(&draft->clashes);
}

Draft *draft_open(const char *path, bool may_be_missing, Error *error)
{
    FileStamp stamp = stamp_of(path);
    Cache *saved = cache_read(path, may_be_missing, error);
    if (!saved)
        return NULL;
    Draft *draft = xcalloc(1, sizeof *draft);
    *draft = (Draft){xstrdup(path), saved, cache_retain(saved), .stamp = stamp};
    return draft;
}

void draft_free(Draft *draft)
{
    if (!draft)
        return;
    history_free(&draft->undo);
    history_free(&draft->redo);
    clashes_free(&draft->clashes);
    cache_release(draft->saved);
    cache_release(draft->current);
    free(draft->path);
    free(draft);
}

const char *draft_path(const Draft *draft)
{
    return draft->path;
}

const Cache *draft_cache(const Draft *draft)
{
    return draft->current;
}

const Cache *draft_saved(const Draft *draft)
{
    return draft->saved;
}

bool draft_has_edits(const Draft *draft)
{
    return draft->has_edits;
}

size_t draft_undo_depth(const Draft *draft)
{
    return draft->undo.count;
}

void draft_commit(Draft *draft, Cache *edited, const char *label)
{
    if (cache_same_text(edited, draft->current)) {
        cache_release(edited);
        return;
    }
    history_push(&draft->undo, draft->current, edited, label);
    history_free(&draft->redo);
    set_current(draft, edited);
}

void draft_replay(Draft *draft, const Cache *base, const Cache *edited, const char *label)
{
    draft_commit(draft, fold_changes(base, edited, draft->current, &draft->clashes), label);
}

static char *travel(Draft *draft, History *from, History *to)
{
    Cache *before, *after;
    char *label = history_pop(from, &before, &after);
    if (!label)
        return NULL;
    Cache *reached = fold_changes(after, before, draft->current, &draft->clashes);
    history_push(to, draft->current, reached, label);
    set_current(draft, reached);
    cache_release(before);
    cache_release(after);
    return label;
}

char *draft_undo(Draft *draft)
{
    return travel(draft, &draft->undo, &draft->redo);
}

char *draft_redo(Draft *draft)
{
    return travel(draft, &draft->redo, &draft->undo);
}

bool draft_changed_on_disk(const Draft *draft)
{
    FileStamp now = stamp_of(draft->path);
    return memcmp(&now, &draft->stamp, sizeof now) != 0;
}

static void rebase(Draft *draft, const Cache *on_disk)
{
    if (on_disk == draft->saved)
        return;
    Cache *old = draft->saved;
    draft->saved = cache_retain(on_disk);
    set_current(draft, fold_changes(old, draft->current, on_disk, &draft->clashes));
    cache_release(old);
}

void draft_adopt(Draft *draft, const Cache *on_disk)
{
    rebase(draft, on_disk);
    // Someone may have written since, so the next refresh compares the bytes.
    draft->stamp = (FileStamp){.size = -1};
}

void draft_adopt_winners(Draft *draft, const Cache *on_disk, const Winner *winners, size_t count,
                         const StoreRules *rules)
{
    if (draft->has_edits)
        set_current(draft, store_again(draft->current, winners, count, rules));
    draft_adopt(draft, on_disk);
}

bool draft_refresh(Draft *draft, Error *error)
{
    FileStamp stamp = stamp_of(draft->path);
    draft->stamp = stamp;
    // Edits make little sense without the entries around them, so those outlive a removed file.
    if (draft->has_edits && !stamp.inode)
        return true;
    Cache *on_disk = cache_read_again(draft->path, draft->saved, error);
    if (!on_disk)
        return false;
    rebase(draft, on_disk);
    cache_release(on_disk);
    return true;
}

void draft_conflicts(const Draft *draft, CacheEntries *conflicts)
{
    vector_each (clash, &draft->clashes) {
        const CacheEntry *mine = cache_find(draft->current, clash_address(clash));
        const CacheEntry *theirs = cache_find(draft->saved, clash_address(clash));
        if (!cache_same_value(draft->current, mine, draft->saved, theirs))
            vector_push(conflicts, mine ? mine : theirs);
    }
}

Cache *draft_base(const Draft *draft)
{
    Edit *edit = edit_begin(draft->saved);
    vector_each (clash, &draft->clashes)
        edit_set(edit, clash_address(clash), "null");
    return edit_finish(edit);
}

// Returns whether the draft may now be written.
static bool settle_conflicts(Draft *draft, SaveChoice choice)
{
    CacheEntries conflicts = {0};
    draft_conflicts(draft, &conflicts);
    bool settled = !conflicts.count || choice != KEEP_NEITHER;
    if (choice == KEEP_THEIRS) {
        Edit *edit = edit_begin(draft->current);
        vector_each (entry, &conflicts)
            edit_copy(edit, cache_address(*entry), draft->saved,
                      cache_find(draft->saved, cache_address(*entry)));
        draft_commit(draft, edit_finish(edit), "keep the file's side of the conflicts");
    }
    vector_free(&conflicts);
    return settled;
}

static bool write_current(Draft *draft, Error *error)
{
    if (!draft->has_edits && file_exists(draft->path))
        return true;
    // Not every JSON tool takes an empty file.
    if (!cache_text(draft->current)->length && !file_exists(draft->path))
        set_current(draft, cache_from_string("{}\n", draft->path, error));
    const Text *text = cache_text(draft->current);
    if (!file_write_atomic(draft->path, text->data, text->length, error))
        return false;
    cache_release(draft->saved);
    draft->saved = cache_retain(draft->current);
    draft->stamp = stamp_of(draft->path);
    draft->has_edits = false;
    clashes_free(&draft->clashes);
    return true;
}

bool draft_save(Draft *draft, SaveChoice choice, Error *error)
{
    if (!draft->has_edits && file_exists(draft->path))
        return draft_refresh(draft, error);
    int lock = lock_cache(draft->path, error);
    if (lock < 0)
        return false;
    bool ok = draft_refresh(draft, error) &&
              (!settle_conflicts(draft, choice) || write_current(draft, error));
    close(lock);
    return ok;
}
