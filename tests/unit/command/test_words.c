#include "support.h"

#include "base/random.h"
#include "base/shell_words.h"
#include "command/dispatch.h"
#include "command/table.h"
#include "command/workspace.h"

static const char *const splits[][2] = {
    {"a  b;c\n\n d", "1:a|b 1:c 3:d"},
    {"a 'b;c' \"d 'e\"", "1:a|b;c|d 'e"},
    {"a\\ b '' x''y", "1:a b||xy"},
    {"\"a\\\"\\b\" 'c\\'", "1:a\"\\b|c\\"},
    {"a#b # c; d\ne", "1:a#b 2:e"},
    {"a \\\n b\\\r\nc\r\nd", "1:a|bc 4:d"},
    {"'a\nb' c\nd", "1:a\nb|c 3:d"},
    {"# a\rb \\\rc\r\rd", "2:b|c 5:d"},
    {"'a\r\nb' \"c\\\r\nd\"\r\ne", "1:a\r\nb|cd 4:e"},
    {"# a \\\nb\\\\\nc\\", "2:b\\ 3:c\\"},
    {"\ufeff# a\n\ufeffb \ufeff", "2:b|\ufeff"},
    {"a b|c d>e >=1 >2 '>' \\| >f g; | h |i", "1:a|b|c|d>e|>=1|>2|>|| 1:||h"},
    {"~/a '~/b' \\~/c d~/ ~", "1:/home/me/a|~/b|~/c|d~/|~"},
};

START_TEST(words_split_as_in_a_shell)
{
    Statements statements = {0};
    setenv("HOME", "/home/me", true);
    ck_assert(words_split(splits[_i][0], &statements));
    Text shown = {0};
    vector_each (statement, &statements) {
        text_separate(&shown, " ");
        text_printf(&shown, "%zu:", statement->line);
        for (size_t i = 0; i < statement->words.count; i++)
            text_printf(&shown, "%s%s", i ? "|" : "", statement->words.items[i]);
    }
    ck_assert_str_eq(shown.data, splits[_i][1]);
    text_free(&shown);
    statements_free(&statements);
}
END_TEST

START_TEST(joined_words_split_back)
{
    static const char alphabet[] = "ab|> '\"\\;#\n\r\t$*~/";
    Random random = {1};
    for (int round = 0; round < 300; round++) {
        Strings words = {0};
        for (int64_t count = random_between(&random, 1, 4); count > 0; count--) {
            char word[6] = {0};
            for (int64_t i = random_between(&random, 0, 5); i-- > 0;)
                word[i] = alphabet[random_next(&random) % strlen(alphabet)];
            strings_add(&words, word);
        }
        char *line = words_join(&words);
        Statements statements = {0};
        ck_assert(words_split(line, &statements));
        ck_assert_uint_eq(statements.count, 1);
        ck_assert_uint_eq(statements.items[0].words.count, words.count);
        for (size_t i = 0; i < words.count; i++)
            ck_assert_str_eq(statements.items[0].words.items[i], words.items[i]);
        statements_free(&statements);
        strings_free(&words);
        free(line);
    }
}
END_TEST

// What comes before, the prefix, and the matches or "(path)".
static const char *const completions[][3] = {
    {"", "expl", "explain"},
    {"layers; try ", "lay", "layers layer"},
    {"layer ", "s", "set save"},
    {"help layer ", "a", "add"},
    {"explain ", "res5c", "res5c_2a res5c_2b res5c_2c"},
    {"explain conv in=1x1x1x1 ", "d", "dilation= dynamic="},
    {"explain 1 ", "--b", "--brief"},
    {"explain 1 ", "--cat", "--catalog"},
    {"explain 1 --catalog ", "", "builtin cldnn openvino"},
    {"what-if 1 ", "conv_re", "conv_ref"},
    {"force ", "fc_re", "fc_ref"},
    {"mode ", "u", "use-cache"},
    {"open ", "example:res", "example:resnet50"},
    {"open ", "src/", "(path)"},
    {"layers ", "", ""},
    {"--device ", "my", "(path)"},
    {"tune ", "a", "all"},
    {"# open ", "", ""},
    {"device ", "Test", "Test GPU"},
};

START_TEST(completion_follows_the_table)
{
    Workspace *workspace = workspace_new();
    Strings words = strings_split("open example:resnet50 --device", " "), matches = {0};
    strings_printf(&words, "%s/tests/fixtures/profiles/gpu.json", getenv("TUNESCOPE_SOURCE"));
    Result result = dispatch_words(workspace, &words);
    while (workspace->jobs.count && !dispatch_serve(workspace, &matches, &result)) {
        struct pollfd descriptors[MAX_JOBS];
        poll(descriptors, dispatch_descriptors(workspace, descriptors), -1);
    }
    Text shown = {0};
    if (complete_word(workspace, completions[_i][0], completions[_i][1], &matches))
        text_append(&shown, "(path)");
    vector_each (match, &matches) {
        text_separate(&shown, " ");
        text_append(&shown, *match);
    }
    ck_assert_str_eq(text_view(&shown), completions[_i][2]);
    text_free(&shown);
    strings_free(&matches);
    strings_free(&words);
    result_free(&result);
    workspace_free(workspace);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, words_split_as_in_a_shell, 0, COUNT_OF(splits));
    tcase_add_test(tests, joined_words_split_back);
    tcase_add_loop_test(tests, completion_follows_the_table, 0, COUNT_OF(completions));
}
