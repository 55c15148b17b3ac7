#include "context/cache/merge_session.h"

#include "base/file.h"
#include "base/number.h"
#include "cache/edit/foreign_entries.h"
#include "cache/edit/rebase.h"
#include "cache/merge/three_way_check.h"
#include "context/edit/editor.h"

#include <string.h>

MergeSession *merge_session_open(const Strings *paths, const char *base_path,
                                 const Catalog *catalog, Task *task, Error *error)
{
    SCOPED_CACHE Cache *base = base_path ? cache_read(base_path, false, error) : NULL;
    bool ok = base || !base_path;
    SCOPED Cache **sides = xcalloc(paths->count, sizeof *sides);
    for (size_t i = 0; ok && i < paths->count; i++)
        ok = task_continue(task, error) && (sides[i] = cache_read(paths->items[i], false, error));
    MergeSession *session = NULL;
    if (ok) {
        session = xmalloc(sizeof *session);
        *session = (MergeSession){merge_new((const Cache *const *)sides, paths->count, base),
                                  strings_copy(paths), xstrdup(base_path)};
        vector_each (kernel, &catalog->kernels)
            sources_add_kernel(&session->merge->sources, (*kernel)->name, (*kernel)->fingerprint);
    }
    for (size_t i = 0; i < paths->count; i++)
        cache_release(sides[i]);
    return session;
}

void merge_session_free(MergeSession *session)
{
    if (!session)
        return;
    merge_free(session->merge);
    strings_free(&session->paths);
    free(session->base_path);
    free(session);
}

// The number of the file, from 1, or 0. Its name without the folder will do, if no other has that.
static int64_t find_side(const Strings *paths, const char *word)
{
    int64_t named = 0, matches = 0;
    for (size_t i = 0; i < paths->count; i++) {
        if (file_is_same(paths->items[i], word))
            return (int64_t)i + 1;
        if (strcmp(basename(paths->items[i]), word) == 0 && !matches++)
            named = (int64_t)i + 1;
    }
    return matches == 1 ? named : 0;
}

static bool read_side(const MergeSession *session, const char *word, int64_t *side, Error *error)
{
    if (cache_parse_number(word, NULL))
        return number_parse_integer(word, 0, (int64_t)session->paths.count, side, error) ||
               error_prefix(error, "SIDE is a file of the merge, or its number");
    if ((*side = find_side(&session->paths, word)))
        return true;
    SCOPED char *files = strings_join(&session->paths, 0, ", ");
    return error_set(error, ERROR_USAGE, "'%s' isn't one of the merge's files: %s", word, files);
}

bool merge_session_pick(MergeSession *session, const char *row_word, const char *side_word,
                        Error *error)
{
    int64_t row, side;
    if (!read_side(session, side_word, &side, error))
        return false;
    if (!session->merge->contested)
        return error_set(error, ERROR_USAGE,
                         "this merge has no conflicts, so there is nothing to pick");
    if (!number_parse_integer(row_word, 1, (int64_t)session->merge->contested, &row, error))
        return error_prefix(error, "ROW is one of the conflicts in `merge list`");
    merge_pick(session->merge, (size_t)row - 1, side ? (int)side - 1 : NO_SIDE);
    session->unsaved = true;
    return true;
}

bool merge_session_check(const MergeSession *session, const Cache *result, const Catalog *catalog,
                         const char *output, Strings *notes, Error *error)
{
    const Merge *merge = session->merge;
    const Strings *own = &catalog->names;
    if (three_way_shares_foreign_base(merge, own))
        return three_way_check(merge, result, own, error) ||
               cache_editor_refuse(session->paths.items[0], error);
    bool ok = true;
    for (size_t i = 0; ok && i < merge->sides.count; i++) {
        const Cache *side = merge->sides.items[i];
        const char *path = session->paths.items[i];
        bool is_continued = i == 0 || (output && file_is_same(path, output));
        ok = (is_continued ? foreign_check_change(side, result, own, error)
                           : foreign_check_carried(side, result, own, error)) ||
             cache_editor_refuse(path, error);
        if (cache_format(side) != FORMAT_VERSIONED && cache_format(result) == FORMAT_VERSIONED)
            strings_printf(notes,
                           "The result is versioned, as the first file is. For one that "
                           "clDNN can read too, put %s first.",
                           path);
    }
    return ok;
}

// What the merge read from `path`, if that is one of its sides.
static const Cache *side_at(const MergeSession *session, const char *path)
{
    for (size_t i = 0; i < session->paths.count; i++)
        if (file_is_same(session->paths.items[i], path))
            return session->merge->sides.items[i];
    return NULL;
}

// A side may have been tuned further since the merge was opened, and that must not be lost.
static Cache *rebase_on_disk(const Cache *result, const Cache *side, const char *path, Error *error)
{
    SCOPED_CACHE Cache *on_disk = cache_read_again(path, side, error);
    if (!on_disk)
        return NULL;
    SCOPED_WITH(conflicts_free) SaveConflicts conflicts = {0};
    SCOPED_CACHE Cache *rebased = rebase_changes(side, result, on_disk, PREFER_OURS, &conflicts);
    if (!conflicts.list.count)
        return cache_retain(rebased);
    error_set(error, ERROR_INPUT,
              "%s has changed since `merge open`, in %zu of the entries that the merge changes; "
              "save to another file, and merge the two",
              path, conflicts.list.count);
    return NULL;
}

bool merge_session_save(MergeSession *session, const Cache *result, const CacheOutput *output,
                        size_t *entries, Error *error)
{
    const Cache *side = side_at(session, output->path);
    SCOPED_CACHE Cache *saved =
        side ? rebase_on_disk(result, side, output->path, error) : cache_retain(result);
    if (!saved || !cache_output_write(output, saved, side ? side : saved, error))
        return false;
    session->unsaved = false;
    *entries = cache_count(saved);
    return true;
}
