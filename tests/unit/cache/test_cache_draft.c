// Unsaved edits, while others write to the same file.
#include "support.h"

#include "base/file.h"
#include "cache/edit/convert.h"
#include "cache/edit/draft.h"
#include "cache/edit/edit.h"
#include "cache/edit/undo_history.h"

#include <unistd.h>

static char *path;
static Draft *mine, *theirs;

static void open_both(void)
{
    Error error;
    path = scratch_file("draft.json", "{\"8\":{\"1\":[\"k\",1],\"2\":[\"k\",2],\"2\":[\"k\",0]}}");
    mine = draft_open(path, false, &error);
    theirs = draft_open(path, false, &error);
}

static void close_both(void)
{
    draft_free(mine);
    draft_free(theirs);
    free(path);
}

static void set(Draft *draft, const char *key, const char *value)
{
    Edit *edit = edit_begin(draft_cache(draft));
    edit_set(edit, (CacheAddress){"8", NULL, key}, value);
    draft_commit(draft, edit_finish(edit), key);
}

static void save(Draft *draft, SaveChoice choice, const char *expected)
{
    Error error;
    assert_ok(draft_save(draft, choice, &error), error);
    char *text = file_read_text(path, MEBIBYTE, &error);
    if (expected)
        ck_assert_str_eq(text, expected);
    free(text);
}

START_TEST(undo_keeps_what_others_stored_since)
{
    set(mine, "1", "[\"k\",5]");
    set(theirs, "3", "[\"k\",3]");
    save(theirs, KEEP_NEITHER, NULL);
    ck_assert(draft_changed_on_disk(mine));
    draft_rebase(mine, draft_saved(theirs));
    ck_assert(draft_has_edits(mine));
    set(mine, "2", NULL);
    save(mine, KEEP_NEITHER, "{\"8\":{\"1\":[\"k\",5],\"3\":[\"k\",3]}}");
    draft_take_step(mine, DIRECTION_UNDO);
    draft_take_step(mine, DIRECTION_UNDO);
    ck_assert_ptr_null(draft_next_step(mine, DIRECTION_UNDO));
    save(mine, KEEP_NEITHER,
         "{\"8\":{\"1\":[\"k\",1],\"2\":[\"k\",2],\"2\":[\"k\",0],\"3\":[\"k\",3]}}");
    draft_take_step(mine, DIRECTION_REDO);
    draft_take_step(mine, DIRECTION_REDO);
    save(mine, KEEP_NEITHER, "{\"8\":{\"1\":[\"k\",5],\"3\":[\"k\",3]}}");
}
END_TEST

START_TEST(a_conflict_stops_the_save_until_a_side_is_chosen)
{
    set(mine, "1", "[\"k\",5]");
    set(mine, "2", NULL);
    set(theirs, "1", "[\"k\",6]");
    save(theirs, KEEP_NEITHER, NULL);
    for (int attempt = 0; attempt < 2; attempt++)
        save(mine, KEEP_NEITHER, "{\"8\":{\"1\":[\"k\",6],\"2\":[\"k\",2],\"2\":[\"k\",0]}}");
    CacheEntries conflicts = {0};
    draft_conflicts(mine, &conflicts);
    ck_assert_uint_eq(conflicts.count, 1);
    ck_assert_str_eq(conflicts.items[0]->key, "1");
    vector_free(&conflicts);
    save(mine, _i ? KEEP_MINE : KEEP_THEIRS,
         _i ? "{\"8\":{\"1\":[\"k\",5]}}" : "{\"8\":{\"1\":[\"k\",6]}}");
    ck_assert(!draft_has_edits(mine));
}
END_TEST

START_TEST(removed_duplicates_and_a_conversion_are_folded_too)
{
    Edit *edit = edit_begin(draft_cache(mine));
    edit_remove(edit, cache_entry(draft_cache(mine), 2));
    draft_commit(mine, edit_finish(edit), "dedupe");
    draft_commit(mine, convert_to_versioned(draft_cache(mine)), "convert");
    set(theirs, "1", NULL);
    save(theirs, KEEP_NEITHER, NULL);
    save(mine, KEEP_NEITHER, "{\"version_1\":{\"8\":{\"2\":[\"k\",2]}}}");
}
END_TEST

START_TEST(a_file_damaged_meanwhile_is_not_overwritten)
{
    set(mine, "1", NULL);
    free(scratch_file("draft.json", "{\"8\":"));
    Error error;
    ck_assert(!draft_save(mine, KEEP_MINE, &error));
    assert_contains(error.message, "draft.json:1:");
    ck_assert(draft_has_edits(mine));
}
END_TEST

static size_t count_conflicts(void)
{
    CacheEntries conflicts = {0};
    draft_conflicts(mine, &conflicts);
    size_t count = conflicts.count;
    vector_free(&conflicts);
    return count;
}

static int64_t index_at(const char *key)
{
    return cache_find(draft_cache(mine), (CacheAddress){"8", NULL, key})->index;
}

static void they_save(const char *key, const char *value)
{
    set(theirs, key, value);
    save(theirs, KEEP_MINE, NULL);
    draft_rebase(mine, draft_saved(theirs));
}

START_TEST(undo_gives_way_to_a_later_change)
{
    set(mine, "1", "[\"k\",5]");
    save(mine, KEEP_NEITHER, NULL);
    they_save("1", "[\"k\",6]");
    ck_assert_uint_eq(draft_take_step(mine, DIRECTION_UNDO), 1);
    ck_assert(!draft_has_edits(mine));
    ck_assert_int_eq(index_at("1"), 6);
}
END_TEST

START_TEST(a_conflict_goes_and_comes_with_its_edit)
{
    set(mine, "2", "[\"k\",9]");
    set(mine, "1", "[\"k\",5]");
    they_save("1", "[\"k\",6]");
    ck_assert_uint_eq(count_conflicts(), 1);
    draft_take_step(mine, DIRECTION_UNDO);
    ck_assert(count_conflicts() == 0 && index_at("1") == 6 && index_at("2") == 9);
    draft_take_step(mine, DIRECTION_REDO);
    ck_assert(count_conflicts() == 1 && index_at("1") == 5);
    they_save("1", "[\"k\",1]");
    ck_assert(count_conflicts() == 0 && index_at("1") == 5);
}
END_TEST

START_TEST(edits_outlive_a_removed_file)
{
    set(mine, "2", NULL);
    ck_assert_int_eq(unlink(path), 0);
    save(mine, KEEP_NEITHER, "{\"8\":{\"1\":[\"k\",1]}}");
}
END_TEST

// Each step counts as three times this text, so the third is the first to pass the limit.
START_TEST(the_oldest_steps_are_forgotten_past_the_limit)
{
    enum { LENGTH = 60 << 20 };
    Text text = {memset(xcalloc(LENGTH + 1, 1), ' ', LENGTH), LENGTH, LENGTH + 1};
    Cache *large = cache_from_edited_text(&text);
    UndoHistory history = {0};
    for (int i = 0; i < 5; i++)
        history_push(&history, draft_cache(mine), large, (UndoNote){xasprintf("%d", i)});
    ck_assert_uint_eq(history.count, 3);
    ck_assert_str_eq(history_last_note(&history)->label, "4");
    history_free(&history);
    cache_release(large);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_checked_fixture(tests, open_both, close_both);
    tcase_add_test(tests, undo_keeps_what_others_stored_since);
    tcase_add_loop_test(tests, a_conflict_stops_the_save_until_a_side_is_chosen, 0, 2);
    tcase_add_test(tests, removed_duplicates_and_a_conversion_are_folded_too);
    tcase_add_test(tests, a_file_damaged_meanwhile_is_not_overwritten);
    tcase_add_test(tests, undo_gives_way_to_a_later_change);
    tcase_add_test(tests, a_conflict_goes_and_comes_with_its_edit);
    tcase_add_test(tests, edits_outlive_a_removed_file);
    tcase_add_test(tests, the_oldest_steps_are_forgotten_past_the_limit);
}
