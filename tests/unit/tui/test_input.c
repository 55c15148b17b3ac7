#include "support.h"

#include "ui/tui/terminal/input.h"

// The keys' names with spaces between them; pasted text in brackets, and `?` for a nameless key.
static char *describe(const char *bytes, size_t piece)
{
    KeyDecoder input = {0};
    Keys keys = {0};
    Text text = {0};
    for (size_t at = 0; at < strlen(bytes); at += piece)
        input_decode(&input, bytes + at, strnlen(bytes + at, piece), &keys);
    input_flush(&input, &keys);
    vector_each (key, &keys) {
        text_separate(&text, " ");
        if (key->pasted)
            text_printf(&text, "[%s%s]", key->name, key->bytes);
        else
            text_append(&text, *key->name ? key->name : "?");
        if (key->x || key->y)
            text_printf(&text, "@%d,%d", key->x, key->y);
    }
    vector_free(&keys);
    input_free(&input);
    return text_take(&text);
}

static const char *const cases[][2] = {
    {"jK \r\t\x7f\x04", "j K Space Enter Tab Backspace Ctrl-d"},
    {"\033[A\033OB\033[5~\033[1~\033[Z\033[1;5C", "Up Down PgUp Home Shift-Tab Ctrl-Right"},
    {"\033", "Esc"},
    {"\033\033[A", "Esc Up"},
    {"\xc3\xa9", "? ?"},
    {"\033[<0;12;5M\033[<0;12;5m\033[<65;300;2M", "Click@11,4 WheelDown@299,1"},
    {"\033[M qd", "Click@80,67"},
    {"\033[<0;99999999999999999999;1M\033[<0;1M\033[<35;4;4Mj", "j"},
    // Unknown sequences and terminals' replies are full of letters that are actions.
    {"\033[15;2~\033[?62;4c\033[1;2q\033[2 qj", "j"},
    {"\033]11;rgb:dddd/eeee/ffff\aj\033]0;quit\033\\k", "j k"},
    {"\033P1$r2 q\033\\\033_Gd=q\033\\\033(B\033Oq\033[[Dj", "j"},
    {"\033[1;", ""},
    {"\033]unended d q", ""},
    {"\033[200~dq\033[201~j", "[d] [q] j"},
    {"\033[200~a\r\033[A\003\tb\033[201~", "[a] [\n] [ ] [b]"},
    {"\033[200~\033]q\033[201~j", "j"},
};

START_TEST(bytes_become_keys_however_they_are_split)
{
    for (size_t piece = 1; piece <= strlen(cases[_i][0]); piece++) {
        char *keys = describe(cases[_i][0], piece);
        ck_assert_str_eq(keys, cases[_i][1]);
        free(keys);
    }
}

START_TEST(alt_comes_in_one_piece_and_esc_before_a_key_in_two)
{
    char *together = describe("\033q", 2), *apart = describe("\033q", 1);
    ck_assert_str_eq(together, "?");
    ck_assert_str_eq(apart, "Esc q");
    free(together);
    free(apart);
}

static bool looks_pasted(const char *bytes)
{
    KeyDecoder input = {0};
    Keys keys = {0};
    input_decode(&input, bytes, strlen(bytes), &keys);
    bool pasted = input_looks_pasted(keys.items, keys.count);
    vector_free(&keys);
    input_free(&input);
    return pasted;
}

START_TEST(words_look_pasted_but_typing_ahead_does_not)
{
    ck_assert(looks_pasted("dequeue the layers"));
    ck_assert(looks_pasted("quit"));
    ck_assert(!looks_pasted("jjjjjjjjjjjjkkk"));
    ck_assert(!looks_pasted("4/gemm like\r"));
    ck_assert(!looks_pasted(":cache open a.json\r"));
    ck_assert(!looks_pasted("\033[A\033[B\033[C\033[D"));
}

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, bytes_become_keys_however_they_are_split, 0, COUNT_OF(cases));
    tcase_add_test(tests, alt_comes_in_one_piece_and_esc_before_a_key_in_two);
    tcase_add_test(tests, words_look_pasted_but_typing_ahead_does_not);
}
