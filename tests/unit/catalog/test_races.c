#include "support.h"

#include "base/random.h"
#include "base/text.h"
#include "catalog/opencl_c/parsed_source.h"

#define K(body)                                                       \
    "kernel void k(global int *out, global const int *in, int n) {\n" \
    "int x = get_global_id(0), y = get_global_id(1), i = y * n + x;\n" body "}\n"
#define CHOSEN "a place that its data chooses"
#define SHARED "other work-items write too"
#define NEIGHBOUR "reads a buffer that it writes"

// A source, and a part of its reason or NULL.
static const char *const kernels[][2] = {
    {K("out[i] = in[in[i]];")},
    {K("if (i >= n) return; *(out + i) += in[i + 1];")},
    {K("int j = 1 + i; out[i + 1] = 2 * *(j + out);")},
    {K("int a = out[2 * i], b = out[2 * i + 1]; out[2 * i] = b; out[2 * i + 1] = a;")},
    {K("out[i + in[0]] = 1;")},
    {K("if (in[i]) { int j = i; for (int c = 0; c < 3; c++) out[3 * j + c] = c; }")},
    {K("{ int i = in[x]; n = n + 0; } out[i] = 0;")},
    {K("int a[4], s = 0; for (int j = in[i]; j < in[i + 1]; j++) a[j & 3] = s += j; out[i] = s;")},
    {K("global int *p = (global int *)((global char *)out + 4 * i); p[0] = p[0] + 1;")},
    {K("vstore4(vload4(i, out) + (int4)(1, 2, 3, 4), i, out);")},
    {"int at(int a) { return 2 * a; }\n" K("out[at(i)] = in[at(in[i])];")},
    {"void place(int *i) { *i = get_global_id(1) * 9 + get_global_id(0); }\n" K(
        "int j; place(&j); out[j] = in[j];")},
    {"__attribute__((overloadable)) int f(int a, int b) { return a + b; }\n"
     "__attribute__((overloadable)) int f(int a) { return f(a, 0); }\n" K("out[f(i)] = 1;")},
    {"constant int order[] = {1, 0};\n" K("out[i / 2 * 2 + order[i % 2]] = in[i];")},
    {"typedef struct { int a, b; } S;\n" K("global S *s = (global S *)out + i; s->a = s->b;")},
    {K("out[y * n + x] = get_global_id(2);")},

    {K("out[in[i]] = i;"), CHOSEN ", so it may have a data race (a.cl:3)"},
    {K("int v = in[i], bin = clamp(v / 4, 0, 9); out[bin]++;"), CHOSEN},
    {K("global int *p = out; p += in[i]; *p = i;"), CHOSEN},
    {K("if (n) return; *(&out[in[i]]) = i;"), CHOSEN},
    {K("int j = i; for (int c = 0; c < 2; c++) { out[j] = i; j = in[j]; }"), CHOSEN},
    {K("int j = i; if (in[i] > 0) n = 1; else j = i + 1; out[j] = i;"), CHOSEN},
    {K("do { vstore2((int2)(i), vload2(i, in).x, out); } while (0);"), CHOSEN},
    {"void put(global int *p, int j) { p[j] = 1; }\n" K("put(out, in[i]);"), CHOSEN},
    {"int bin(int v) { if (v > 0) return 1; return 0; }\n" K("out[i + bin(in[i])] = i;"), CHOSEN},
    {"void get(global const int *p, int *v) { *v = p[*v]; }\n" K(
         "int j = i; get(in, &j); out[j] = 1;"),
     CHOSEN},
    {"#ifdef cl_khr_fp16\n#define J i\n#else\n#define J in[i]\n#endif\n" K("out[J] = i;"), CHOSEN},
    {"kernel void k(read_only image2d_t a, write_only image2d_t b) {\n"
     "int2 p = (int2)(get_global_id(0), get_global_id(1));\n"
     "write_imagei(b, p + read_imagei(a, p).xy, p.xyxy); }",
     CHOSEN},
    {K("if (in[i] > n) out[0] = i;"), SHARED},
    {K("switch (in[i]) { case 1: ++*out; break; default: break; }"), SHARED},
    {K("if (in[i]) out[y] = x;"), SHARED},
    {K("if (in[i]) out[y] += 1;"), SHARED},
    {"global int last;\n" K("if (in[i]) last = i;"), SHARED},
    {K("out[i] = max(out[i], out[i + 1]);"), NEIGHBOUR},
    {K("out[i] = out[in[i]];"), NEIGHBOUR},
    {"int get(global int *p, int j) { return p[j]; }\n" K("out[i] /= get(out, 0);"), NEIGHBOUR},
};

static char *race_in(const char *text, unsigned dimensions)
{
    ParsedSource *parsed = parsed_source_new(&(SourceText){text, "a.cl"});
    char *reason = parsed_source_race(parsed, "k", dimensions);
    parsed_source_free(parsed);
    return reason;
}

START_TEST(work_items_that_could_meet_on_other_data_are_found)
{
    SCOPED char *reason = race_in(kernels[_i][0], 3);
    if (kernels[_i][1])
        assert_contains(reason ? reason : "", kernels[_i][1]);
    else
        ck_assert_pstr_eq(reason, NULL);
}
END_TEST

START_TEST(a_dimension_with_one_work_item_is_shared_by_none)
{
    SCOPED char *wide = race_in(K("out[y] += in[i];"), 3);
    assert_contains(wide, SHARED);
    ck_assert_pstr_eq(race_in(K("out[y] += in[i];"), 2), NULL);
    ck_assert_pstr_eq(race_in(K("out[in[i]] = i;"), 0), NULL);
}
END_TEST

START_TEST(what_is_too_deep_to_follow_is_not_passed)
{
    SCOPED Text signs = {0};
    for (int i = 0; i < 2000; i++)
        text_append(&signs, "! ");
    SCOPED char *source = xasprintf(K("out[i] = %s 1;"), signs.data);
    SCOPED char *reason = race_in(source, 3);
    assert_contains(reason, "too deeply nested");
}
END_TEST

// Statements of any tokens end, and hide nothing that comes before them.
START_TEST(broken_statements_are_read_to_their_end)
{
    static const char *const words[] = {"if",
                                        "else",
                                        "for",
                                        "do",
                                        "case",
                                        "return",
                                        "struct",
                                        "int",
                                        "__attribute__",
                                        "out",
                                        "i",
                                        "k",
                                        "f",
                                        "sizeof",
                                        "()",
                                        "[]",
                                        "{}",
                                        "(i)",
                                        "(int)",
                                        "*",
                                        "&",
                                        "=",
                                        "++",
                                        "->",
                                        ".",
                                        ",",
                                        ";",
                                        ":",
                                        "(,)",
                                        "1",
                                        "?",
                                        "(;)",
                                        "(if)",
                                        "{int}",
                                        "(*)",
                                        "[i.]",
                                        "vload4",
                                        "{__attribute__ ()}"};
    Random random = {1};
    for (int round = 0; round < 300; round++) {
        SCOPED Text text = {0};
        for (int i = 0; i < 12; i++)
            text_printf(&text, " %s", words[random_next(&random) % COUNT_OF(words)]);
        SCOPED char *source =
            xasprintf("int f(int i) { %s }\n" K("out[in[i]] = i; %s"), text.data, text.data);
        SCOPED char *reason = race_in(source, 3);
        assert_contains(reason ? reason : source, "so it may have a data race");
    }
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, work_items_that_could_meet_on_other_data_are_found, 0,
                        COUNT_OF(kernels));
    tcase_add_test(tests, a_dimension_with_one_work_item_is_shared_by_none);
    tcase_add_test(tests, what_is_too_deep_to_follow_is_not_passed);
    tcase_add_test(tests, broken_statements_are_read_to_their_end);
}
