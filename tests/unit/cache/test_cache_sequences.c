// No work is lost in any order of edits, undo, saves, tuning and another process's writes.
//
// Every value is a new number, so a cache is modelled by the set of numbers in it. A number may
// leave the file only with the user's consent, and an unsaved one may leave the draft only so.
#include "support.h"

#include "base/random.h"
#include "cache/edit/convert.h"
#include "cache/edit/draft.h"
#include "cache/edit/edit.h"
#include "cache/format/lookup.h"

#include <stdio.h>

enum { LAYERS = 3, UNITS = 8, STEPS = 60, SEEDS = 60 };

typedef uint64_t Values;

static struct {
    Random random;
    char *path;
    Draft *draft;
    Layer layers[LAYERS];
    int next_value;
    Values of_layer[LAYERS];
    Values precious; // stored by tuning or the other process, and not knowingly given up since
    Values chosen;   // brought into view by dropping our own edits
    bool has_other;  // whether another process writes at all
    Text story;
} world;

#define check(condition) ck_assert_msg(condition, "%s after%s", #condition, world.story.data)

static int64_t draw(int64_t count)
{
    return random_between(&world.random, 0, count - 1);
}

static Values values_in(const Cache *cache)
{
    Values values = 0;
    for (size_t i = 0; i < cache_count(cache); i++)
        values |= UINT64_C(1) << cache_entry(cache, i)->index;
    return values;
}

static Values in_view(void)
{
    return values_in(draft_cache(world.draft));
}

static Values in_file(void)
{
    Error error;
    Cache *file = cache_read(world.path, false, &error);
    assert_ok(file, error);
    Values values = values_in(file);
    cache_release(file);
    return values;
}

static Values unsaved(void)
{
    return in_view() & ~values_in(draft_saved(world.draft));
}

static Values new_value(int64_t layer)
{
    Values value = UINT64_C(1) << ++world.next_value;
    world.of_layer[layer] |= value;
    text_printf(&world.story, " %d=%d", (int)layer, world.next_value);
    return value;
}

// Gives a layer's entry a new value, or one time in three removes it.
static Cache *change_entry(const Cache *cache)
{
    int64_t layer = draw(LAYERS);
    const CacheEntry *entry = lookup_entry(cache, READER_TUNESCOPE, &world.layers[layer], UNITS);
    const char *kind;
    char *key = store_key(cache, &world.layers[layer], &kind), *value = NULL;
    if (draw(3) && new_value(layer))
        value = xasprintf("[\"k\",%d]", world.next_value);
    else
        text_printf(&world.story, " %d=none", (int)layer);
    Edit *edit = edit_begin(cache);
    edit_set(edit, entry ? cache_address(entry) : (CacheAddress){"8", kind, key}, value);
    free(value);
    free(key);
    return edit_finish(edit);
}

// What an edit takes out of view is given up. Undoing it at once gives the very text back.
static void commit(Cache *edited)
{
    Cache *before = cache_retain(draft_cache(world.draft));
    world.precious &= ~(in_view() & ~values_in(edited));
    bool changes = !cache_same_text(before, edited);
    draft_commit(world.draft, cache_retain(edited), "edit");
    if (changes && !world.has_other && !draw(4)) {
        check(draft_take_step(world.draft, DIRECTION_UNDO) == 0);
        check(cache_same_text(draft_cache(world.draft), before));
        check(draft_take_step(world.draft, DIRECTION_REDO) == 0);
        check(cache_same_text(draft_cache(world.draft), edited));
    }
    cache_release(edited);
    cache_release(before);
}

static void edit(void)
{
    commit(change_entry(draft_cache(world.draft)));
}

static void convert(void)
{
    const Cache *cache = draft_cache(world.draft);
    Conversion conversion = {0};
    commit(cache_format(cache) == FORMAT_FLAT ? convert_to_versioned(cache)
                                              : convert_to_flat(cache, &conversion));
    vector_free(&conversion.dropped);
}

static void direction(UndoDirection way)
{
    if (draft_next_step(world.draft, way))
        draft_take_step(world.draft, way);
}

static void undo(void)
{
    direction(DIRECTION_UNDO);
}

static void redo(void)
{
    direction(DIRECTION_REDO);
}

static void refresh(void)
{
    Values mine = unsaved();
    Error error;
    assert_ok(draft_refresh(world.draft, &error), error);
    check(!(mine & ~in_view()));
}

static void reload(void)
{
    refresh();
    world.chosen |= in_file() & ~in_view();
    draft_commit(world.draft, cache_retain(draft_saved(world.draft)), "reload");
}

// One side's values among those that a save would ask about.
static Values in_conflict(const Cache *side)
{
    CacheEntries conflicts = {0};
    draft_conflicts(world.draft, &conflicts);
    Values values = 0;
    vector_each (conflict, &conflicts) {
        const CacheEntry *entry = cache_find(side, cache_address(*conflict));
        values |= entry ? UINT64_C(1) << entry->index : 0;
    }
    vector_free(&conflicts);
    return values;
}

static void save(void)
{
    SaveChoice choice = draw(2) ? KEEP_NEITHER : draw(2) ? KEEP_MINE : KEEP_THEIRS;
    text_printf(&world.story, " keeping %d", choice);
    Values mine = unsaved(), stored = in_file();
    if (choice != KEEP_NEITHER)
        refresh();
    Values ours = in_conflict(draft_cache(world.draft)),
           theirs = in_conflict(draft_saved(world.draft));
    Values given_up = choice == KEEP_MINE ? theirs : choice == KEEP_THEIRS ? ours : 0;
    check(world.has_other || !(ours | theirs));
    Error error;
    assert_ok(draft_save(world.draft, choice, &error), error);
    if (draft_has_edits(world.draft)) {
        check(choice == KEEP_NEITHER && world.has_other && in_file() == stored);
        return;
    }
    check(in_file() == in_view());
    check(!((mine | (stored & world.precious)) & ~given_up & ~in_file()));
    // From now on, undoing a choice for the file's side is a choice for ours.
    world.precious &= in_file() & ~(world.chosen | theirs);
    world.chosen = 0;
}

static void tune(void)
{
    int64_t layer = draw(LAYERS);
    Values value = new_value(layer);
    Winner winner = {
        world.layers[layer], UNITS, {"device", "driver", "", "k", world.next_value, NULL, "", 1}};
    StoreSnapshots stored;
    Error error;
    assert_ok(store_winners(world.path, &winner, 1, &(StoreRules){0}, &stored, &error), error);
    // A command may run before the job reports its winner.
    if (!draw(3)) {
        text_append(&world.story, " raced");
        refresh();
    }
    Values mine = unsaved() & ~world.of_layer[layer];
    draft_apply_winners(world.draft, &stored, &winner, 1, &(StoreRules){0});
    store_snapshots_free(&stored);
    check(winner.result == STORE_WRITTEN && value & in_view() & in_file());
    check(!(mine & ~in_view()));
    world.precious = (world.precious & ~world.of_layer[layer]) | value;
}

static void other_writes(void)
{
    if (!world.has_other)
        return;
    Error error;
    Cache *file = cache_read(world.path, false, &error), *changed = change_entry(file);
    world.precious = values_in(changed) & (world.precious | ~values_in(file));
    free(scratch_file("sequence.json", cache_text(changed)->data));
    cache_release(changed);
    cache_release(file);
}

static void run_sequence(uint64_t seed)
{
    static const struct {
        const char *name;
        void (*run)(void);
    } steps[] = {
        {"edit", edit}, {"edit", edit},          {"edit", edit},          {"convert", convert},
        {"undo", undo}, {"undo", undo},          {"undo", undo},          {"redo", redo},
        {"save", save}, {"refresh", refresh},    {"refresh", refresh},    {"reload", reload},
        {"tune", tune}, {"other", other_writes}, {"other", other_writes},
    };
    memset(&world, 0, sizeof world);
    world.random.state = seed;
    world.has_other = seed % 3;
    for (int i = 0; i < LAYERS; i++) {
        char spec[32];
        snprintf(spec, sizeof spec, "conv in=1x%dx9x9 out=8 k=1", i + 1);
        world.layers[i] = layer_from(spec);
    }
    world.path = scratch_file("sequence.json", seed % 2 ? "{\"8\": {}}" : "");
    Error error;
    world.draft = draft_open(world.path, false, &error);
    for (int i = 0; i < STEPS; i++) {
        int64_t step = draw(COUNT_OF(steps));
        text_printf(&world.story, "; %s", steps[step].name);
        steps[step].run();
    }
    draft_free(world.draft);
    text_free(&world.story);
    free(world.path);
}

START_TEST(nothing_is_lost)
{
    for (uint64_t seed = 0; seed < SEEDS; seed++)
        run_sequence(seed);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, nothing_is_lost);
}
