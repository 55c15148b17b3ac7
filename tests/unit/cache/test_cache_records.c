// Storing winners, and what their records then answer.
#include "support.h"

#include "base/file.h"
#include "cache/edit/edit.h"
#include "cache/edit/store_winners.h"
#include "cache/format/lookup.h"
#include "layer/identity.h"
#include "layer/spec.h"

#include <inttypes.h>

static const char plain[] = "conv in=1x8x9x9 out=8 k=3",
                  fused[] = "conv in=1x8x9x9 out=8 k=3 act=relu";

static Winner winner_of(const char *spec, const char *device, const char *kernel, double time_us)
{
    return (Winner){layer_from(spec),
                    8,
                    {.device = device,
                     .driver = "1.0",
                     .kernel = kernel,
                     .index = 5,
                     .fingerprint = "f",
                     .time_us = time_us}};
}

static StoreResult store(const char *path, Winner winner, StoreRules rules)
{
    Error error;
    StoreSnapshots stored;
    assert_ok(store_winners(path, &winner, 1, &rules, &stored, &error), error);
    store_snapshots_free(&stored);
    return winner.result;
}

static void assert_answer(const Cache *cache, const char *spec, const char *device,
                          RecordMatch match, const char *kernel)
{
    Layer layer = layer_from(spec);
    char *canonical = spec_format(&layer);
    CacheAnswer answer;
    ck_assert(record_resolve(cache, lookup_entry(cache, READER_TUNESCOPE, &layer, 8), device,
                             canonical, &answer));
    ck_assert_int_eq(answer.match, match);
    ck_assert_str_eq(answer.record.kernel, kernel);
    answer_free(&answer);
    free(canonical);
}

START_TEST(each_device_and_layer_keeps_its_record_until_someone_edits)
{
    Winner winners[] = {winner_of(plain, "A", "a", 1), winner_of(fused, "A", "b", 1),
                        winner_of(plain, "B", "c", 1)};
    Cache *empty = cache_from_edited_text(&(Text){0});
    Cache *cache = store_into(empty, winners, COUNT_OF(winners), &(StoreRules){0});
    cache_release(empty);
    ck_assert_uint_eq(cache_count(cache), 1);
    assert_answer(cache, plain, "A", MATCH_RECORD, "a");
    assert_answer(cache, fused, "A", MATCH_RECORD, "b");
    assert_answer(cache, fused, "C", MATCH_OTHER, "c");
    ck_assert_ptr_null(lookup_entry(cache, READER_TUNESCOPE, &winners->layer, 24));

    cJSON *value = value_of(cache, cache_entry(cache, 0));
    value_set_choice(value, "edited", 0);
    char *text = json_finish(value);
    Edit *edit = edit_begin(cache);
    edit_replace(edit, cache_entry(cache, 0), text);
    Cache *edited = edit_finish(edit);
    assert_answer(edited, plain, "A", MATCH_EDITED, "edited");
    cache_release(edited);
    cache_release(cache);
    free(text);
}
END_TEST

START_TEST(a_pin_and_a_faster_newcomer_stay)
{
    char *path = scratch_path("pins.json");
    ck_assert_int_eq(store(path, winner_of(plain, "A", "a", 10), (StoreRules){0}), STORE_WRITTEN);
    Winner slower = winner_of(plain, "A", "b", 20);
    ck_assert_int_eq(store(path, slower, (StoreRules){0}), STORE_KEPT_FASTER);
    slower.known_us = 10;
    slower.record.pinned = true;
    ck_assert_int_eq(store(path, slower, (StoreRules){0}), STORE_WRITTEN);
    ck_assert_int_eq(store(path, winner_of(plain, "A", "c", 1), (StoreRules){0}),
                     STORE_KEPT_PINNED);
    ck_assert_int_eq(store(path, winner_of(plain, "B", "c", 1), (StoreRules){0}), STORE_WRITTEN);
    ck_assert_int_eq(
        store(path, winner_of(plain, "A", "c", 1), (StoreRules){.replace_pinned = true}),
        STORE_WRITTEN);
    free(path);
}
END_TEST

START_TEST(someone_elses_hash_is_neither_replaced_nor_hidden)
{
    Layer layer = layer_from(plain);
    char *text = xasprintf(_i ? "{\"8\": {\"%" PRIu64 "\": [\"theirs\", 1]}}"
                              : "{\"version_1\": {\"8\": {\"%" PRIu64 "\": [\"theirs\", 1]}}}",
                           identity_hash(&layer));
    char *path = scratch_file("foreign.json", text);
    Strings own = {0};
    strings_add(&own, "ours");
    Winner winner = winner_of(plain, "A", "ours", 1);
    ck_assert_int_eq(store(path, winner, (StoreRules){&own}), STORE_KEPT_FOREIGN);
    ck_assert_int_eq(store(path, winner, (StoreRules){&own, .replace_foreign = true}),
                     STORE_WRITTEN);
    Error error;
    Cache *cache = cache_read(path, false, &error);
    ck_assert_int_eq(cache_format(cache), _i ? FORMAT_FLAT : FORMAT_VERSIONED);
    assert_answer(cache, plain, "A", MATCH_RECORD, "ours");
    cache_release(cache);
    strings_free(&own);
    free(path);
    free(text);
}
END_TEST

START_TEST(a_file_that_cannot_be_read_is_left_alone)
{
    static const char damaged[] = "{\"8\": {\"1\": [\"k\",";
    char *path = scratch_file("damaged.json", damaged);
    Winner winner = winner_of(plain, "A", "a", 1);
    Error error;
    ck_assert(!store_winners(path, &winner, 1, &(StoreRules){0}, &(StoreSnapshots){0}, &error));
    assert_contains(error.message, "truncated");
    char *text = file_read_text(path, MEBIBYTE, &error);
    ck_assert_str_eq(text, damaged);
    free(text);
    free(path);
}
END_TEST

START_TEST(values_are_equal_whatever_the_order_of_their_members)
{
    static const struct {
        const char *a, *b;
        bool equal;
    } pairs[] = {
        {"{\"x\":1,\"y\":[2,{}]}", "{\"y\":[2.0,{}],\"x\":1}", true},
        {"{\"x\":1,\"y\":2}", "{\"y\":1,\"x\":2}", false},
        {"{\"x\":1,\"x\":1}", "{\"x\":1,\"y\":1}", false},
        {"{\"x\":1}", "{\"x\":1,\"y\":1}", false},
        {"[1,2]", "[2,1]", false},
        {"[1]", "{\"x\":1}", false},
        {"[1]", "[]", false},
    };
    for (size_t i = 0; i < COUNT_OF(pairs); i++) {
        cJSON *a = cJSON_Parse(pairs[i].a), *b = cJSON_Parse(pairs[i].b);
        ck_assert(value_equal(a, b) == pairs[i].equal && value_equal(b, a) == pairs[i].equal);
        cJSON_Delete(a);
        cJSON_Delete(b);
    }
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, each_device_and_layer_keeps_its_record_until_someone_edits);
    tcase_add_test(tests, a_pin_and_a_faster_newcomer_stay);
    tcase_add_loop_test(tests, someone_elses_hash_is_neither_replaced_nor_hidden, 0, 2);
    tcase_add_test(tests, a_file_that_cannot_be_read_is_left_alone);
    tcase_add_test(tests, values_are_equal_whatever_the_order_of_their_members);
}
