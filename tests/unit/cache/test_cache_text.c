// Reading a cache's text, and splicing it.
#include "support.h"

#include "base/json.h"
#include "base/random.h"
#include "cache/edit/edit.h"

#include <stdio.h>

static Cache *parsed(const char *text)
{
    Error error;
    Cache *cache = cache_from_string(text, "test.json", &error);
    assert_ok(cache, error);
    return cache;
}

static const struct {
    const char *before, *units, *kind, *key, *value, *after;
} splices[] = {
    {"{\"8\":{\"1\":[\"a\",0]}}", "8", NULL, "2", "[\"b\",1]",
     "{\"8\":{\"1\":[\"a\",0],\"2\":[\"b\",1]}}"},
    {"{\"8\":{\"1\":[\"a\",0]}}", "9", NULL, "2", "[\"b\",1]",
     "{\"8\":{\"1\":[\"a\",0]},\"9\":{\"2\":[\"b\",1]}}"},
    {"{\r\n\t\"8\": {\r\n\t\t\"1\" : [\"a\", 0]\r\n\t}\r\n}", "8", NULL, "2", "[\"b\",1]",
     "{\r\n\t\"8\": {\r\n\t\t\"1\" : [\"a\", 0],\r\n\t\t\"2\" : [\"b\", 1]\r\n\t}\r\n}"},
    {"{\n \"8\": {\n  \"1\": [\n   \"a\",\n   0\n  ]\n }\n}", "8", NULL, "1", "[\"a\",7]",
     "{\n \"8\": {\n  \"1\": [\n   \"a\",\n   7\n  ]\n }\n}"},
    {"{\"8\": {\n \"1\": [\"a\", 0],\n\n \"2\": [\"b\", 0],\n \"1\": [\"c\", 0]\n}}", "8", NULL,
     "1", NULL, "{\"8\": {\n\n \"2\": [\"b\", 0]\n}}"},
    {"{\"8\":{\"1\":[\"a\",0]},\"9\":{\"1\":[\"a\",0]}}", "9", NULL, "1", NULL,
     "{\"8\":{\"1\":[\"a\",0]}}"},
    {"{\"8\":{\"1\":[\"a\",0]}}", "8", NULL, "1", NULL, "{\"8\":{}}"},
    {"", "8", "POOLING", "k", "[\"a\",0,{\"x\":[1,2]}]",
     "{\n    \"version_2\": {\n        \"8\": {\n            \"POOLING\": {\n"
     "                \"k\": [\"a\", 0, {\"x\":[1,2]}]\n            }\n        }\n    }\n}\n"},
};

START_TEST(a_splice_follows_the_files_style)
{
    Cache *cache = parsed(splices[_i].before);
    Edit *edit = edit_begin(cache);
    edit_set(edit, (CacheAddress){splices[_i].units, splices[_i].kind, splices[_i].key},
             splices[_i].value);
    Cache *edited = edit_finish(edit);
    ck_assert_str_eq(cache_text(edited)->data, splices[_i].after);
    cache_release(edited);
    cache_release(cache);
}
END_TEST

START_TEST(version_1_comes_before_a_flat_section)
{
    Cache *cache = parsed(
        "{\"8\": {\"1\": [\"flat\", 0]}, \"version_1\": {\"8\": {\"\\u0031\": [\"one\", -1]}}}");
    const CacheEntry *entry = cache_find(cache, (CacheAddress){"8", NULL, "1"});
    ck_assert_int_eq(cache_format(cache), FORMAT_MIXED);
    ck_assert_str_eq(entry->kernel, "one");
    ck_assert_int_eq(entry->index, -1);
    ck_assert_ptr_eq(cache_entry(cache, 0)->shadowed_by, entry);
    cache_release(cache);
}
END_TEST

static const char sample[] =
    "{\"version_2\": {\"8\": {\"K\": {\"a\\\"\": [\"x\", 1, {\"y\": \"\\\\\"}]}, \"L\": {}}},\n"
    " \"version_1\": {\"8\": {\"1\": [ \"x\" , 2 ] , \"1\": null}, \"9\": 5},\r\n"
    "\t\"7\": {\"3\": [\"z\",0]}}";

// Whatever the damage, the reader takes the text only if cJSON does, and can then edit it.
START_TEST(damaged_text_is_refused_or_is_json)
{
    Random random = {1};
    int taken = 0;
    for (int round = 0; round < 5000; round++) {
        char text[sizeof sample];
        memcpy(text, sample, sizeof sample);
        static const char bytes[] = "{}[]\",:\\ 0-e";
        for (int64_t faults = random_between(&random, 1, 2); faults--;)
            text[random_between(&random, 0, sizeof sample - 2)] =
                bytes[random_between(&random, 0, sizeof bytes - 1)];
        Error error;
        Cache *cache = cache_from_string(text, "test.json", &error);
        cJSON *json = cJSON_ParseWithOpts(text, NULL, true);
        if (!cache)
            assert_contains(error.message, json ? "not a tuning cache" : "test.json:");
        if (cache && *text) {
            ck_assert_msg(json, "took %s", text);
            Edit *edit = edit_begin(cache);
            for (size_t i = 0; i < cache_count(cache); i++)
                edit_replace(edit, cache_entry(cache, i), "[\"n\",1]");
            edit_set(edit, (CacheAddress){"9", NULL, "77"}, "[\"n\",2]");
            Cache *edited = edit_finish(edit);
            ck_assert_uint_eq(cache_count(edited), cache_count(cache) + 1);
            cache_release(edited);
            taken++;
        }
        cache_release(cache);
        cJSON_Delete(json);
    }
    ck_assert_int_gt(taken, 100);
}
END_TEST

enum { ADDRESSES = 18 };

static CacheAddress address_at(int number)
{
    static const char *const units[] = {"7", "8", "24"}, *const keys[] = {"3", "40"};
    static const char *const kinds[] = {NULL, "K", "L"};
    return (CacheAddress){units[number % 3], kinds[number / 3 % 3], keys[number / 9]};
}

START_TEST(random_edits_leave_what_a_plain_table_would)
{
    Random random = {(uint64_t)_i};
    Cache *cache = parsed(_i % 2 ? "{ }" : "{\"8\":{}}");
    int64_t table[ADDRESSES] = {0};
    for (int round = 0; round < 300; round++) {
        Edit *edit = edit_begin(cache);
        for (int i = 0; i < ADDRESSES; i++) {
            if (random_between(&random, 0, 2))
                continue;
            table[i] = random_between(&random, 0, 1) * random_between(&random, 1, 99);
            char value[32];
            snprintf(value, sizeof value, "[\"k\",%d]", (int)table[i]);
            edit_set(edit, address_at(i), table[i] ? value : NULL);
        }
        Cache *edited = edit_finish(edit);
        cache_release(cache);
        cache = edited;
        cJSON *json = cJSON_ParseWithOpts(cache_text(cache)->data, NULL, true);
        ck_assert_ptr_nonnull(json);
        cJSON_Delete(json);
        for (int i = 0; i < ADDRESSES; i++) {
            const CacheEntry *entry = cache_find(cache, address_at(i));
            ck_assert_int_eq(entry ? entry->index : 0, table[i]);
            ck_assert(!entry || (!entry->section->repeated && !entry->next_duplicate));
        }
    }
    cache_release(cache);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, a_splice_follows_the_files_style, 0, COUNT_OF(splices));
    tcase_add_test(tests, version_1_comes_before_a_flat_section);
    tcase_add_test(tests, damaged_text_is_refused_or_is_json);
    tcase_add_loop_test(tests, random_edits_leave_what_a_plain_table_would, 0, 4);
}
