#include "support.h"

#include "base/file.h"
#include "base/random.h"
#include "catalog/opencl_c/declarations.h"

static char *use_in(const char *text, const char *options)
{
    SCOPED char *folder = scratch_path("");
    ParsedSource *parsed = parsed_source_new(&(SourceText){text, "a.cl", options, folder});
    char *reason = parsed_source_local_size_use(parsed, "k");
    parsed_source_free(parsed);
    return reason;
}

// Each result is what clang -E gives. The first four are examples of the C standard.
static const char *const expansions[][2] = {
    {"#define x 2\n#define f(a) f(x * (a))\n#define g f\n#define z z[0]\n#define t(a) a\n"
     "f(y+1) + f(f(z)) % t(t(g)(0) + t)(1);",
     "f ( 2 * ( y + 1 ) ) + f ( 2 * ( f ( 2 * ( z [ 0 ] ) ) ) ) % f ( 2 * ( 0 ) ) + t ( 1 ) ;"},
    {"#define f(a) f(2 * (a))\n#define g f\n#define h g(~\n#define m(a) a(w)\n#define w 0,1\n"
     "g(2+(3,4)-w) | h 5) & m\n(f)^m(m);",
     "f ( 2 * ( 2 + ( 3 , 4 ) - 0 , 1 ) ) | f ( 2 * ( ~ 5 ) ) & f ( 2 * ( 0 , 1 ) ) ^ m ( 0 , 1 ) "
     ";"},
    {"#define t(x,y,z) x ## y ## z\nt(1,2,3), t(,4,5), t(6,,7), t(8,9,), t(,,12), t(,,)",
     "123 , 45 , 67 , 89 , 12 ,"},
    {"#define f(a) a*g\n#define g(a) f(a)\nf(2)(9)", "2 * 9 * g"},
    {"#define s(x) #x\ns( a  \"b\\n\"\nc ) s()", "\"a \\\"b\\\\n\\\" c\" \"\""},
    {"#define p(f, ...) q(f, ## __VA_ARGS__)\n#define n(a...) [a]\np(1) p(1, 2, 3) n(4, 5) n()",
     "q ( 1 ) q ( 1 , 2 , 3 ) [ 4 , 5 ] [ ]"},
    {"%:define A <: 1 :>\n?\?=define B ?\?< ?\?>\nA B", "[ 1 ] { }"},
    {"#def\\\nine A 1 /* \n */ + \\ \r\n2 // \\\n3\rA 1e+A 'A' a/**/b", "1 + 2 1e+A 'A' a b"},
    {"#if 0\ndon't\n#if 1\n#else\nno\n#endif\n#elif 3 > 2 > 1\nno\n#elif 6 & 3 == "
     "3\nno\n#else\nyes\n#endif",
     "yes"},
    {"#define D defined(X)\n#if !D && (0 && 1 / 0 || 'a' == 97) && 010 == 8UL && -7 / 2 == "
     "-3\nyes\n#endif",
     "yes"},
    {"#if defined cl_khr_fp16 && 0\nno\n#elif __OPENCL_VERSION__ > 100 || 1\nyes\n#endif", "yes"},
    {"#define f(a) <a>\nf(1\n#if 0\nno\n#endif\n) f\n#define X\n(2)", "< 1 > f ( 2 )"},
};

START_TEST(macros_expand_as_in_a_compiler)
{
    ParsedSource *parsed = parsed_source_new(&(SourceText){expansions[_i][0], "a.cl"});
    SCOPED Text text = {0};
    vector_each (token, &parsed->preprocessor.output) {
        text_separate(&text, " ");
        text_append(&text, token->symbol->text);
    }
    ck_assert_str_eq(text_view(&text), expansions[_i][1]);
    parsed_source_free(parsed);
}
END_TEST

#define K(body) "kernel void k(global int *p) { " body " }\n"
#define IF_DRIVER "#ifdef cl_khr_fp16\n"

// A source, a part of its reason or NULL, and options.
static const char *const kernels[][3] = {
    {K("p[get_global_id(0)] = convert_int(native_sin(get_global_size(1))); /* barrier(0) */")},
    {"#define SYNC barrier(0)\nvoid f() { SYNC; }\n" K("") "kernel void o(local int *p) { f(); }"},
    {K("\n#if N > 2\nbarrier(0);\n#endif\n"), NULL, "-D N=2 -cl-mad-enable"},
    {K("int barrier = 1, work_group_size = 2, pipe = 3; if (barrier) (*p) = pipe * "
       "work_group_size;")},
    {K("volatile float x = max(1, 2); *p = x;")},
    {"typedef struct { local int *p; } s;\ntypedef int t;\nt f(local t *p);\n" K("*p = (t)(1);")},
    {IF_DRIVER "#define T half\nT f(T x) { return x; }\n#else\n#define T float\nT f(T x) { return "
               "x; }\n#endif\n"
               "#define C(a, b) a ## b\n#define V(a) C(a, 4)\n" K("V(T) v = (V(T))(f(1));")},
    {IF_DRIVER "void f() { barrier(0); }\n#define R __attribute__((reqd_work_group_size(1, 1, "
               "1)))\n#else\n#define R\n#endif\n"
               "R kernel void o() { }\n" K("")},
    {"#ifndef _A_H_\n#define _A_H_\n#define N 1\n#endif\n" K("\n#if !N\nbarrier(0);\n#endif\n")},
    {"#ifndef cl_khr_fp64\n#error no doubles\n#endif\n#ifndef M_PI\n#define M_PI 3\n#endif\n" K(
        "*p = M_PI;")},

    {"\n\n" K("*p = get_local_id(0);"), "uses get_local_id: a local id (a.cl:3)"},
    {K("\n#if N > 2\nbarrier(0);\n#endif\n"), "a barrier (a.cl:3)", "-DN=1 -UN -DN=3"},
    {K("X;"), "get_group_id", "-DX=get_group_id(0)"},
    {"int g() { return get_num_groups(0); }\nint f() { return g(); }\n" K("*p = f();"),
     "groups (a.cl:1)"},
    {"int f();\n" K("*p = f();") "int f() { return (get_local_size)(0); }", "get_local_size"},
    {"#define ID(what) get_ ## what ## _id(0)\n" K("*p = ID(local);"),
     "get_local_id: a local id (a.cl:2)"},
    {K("*p = get_lo\\\ncal_linear_id();"), "get_local_linear_id"},
    {"kernel void k(__local int *p) { }", "local memory"},
    {"typedef local int *shared;\nkernel void k(shared p) { }", "local memory"},
    {"struct __attribute__((packed)) s { volatile int n; };\nkernel void k(global struct s *p) { }",
     "volatile"},
    {K("volatile global int *q = p;"), "volatile"},
    {K("volatile int n = 0, *q = p;"), "volatile"},
    {"__attribute__((reqd_work_group_size(8, 1, 1))) kernel void k(global int *p);\n" K(""),
     "a required size"},
    {"kernel void o() { mem_fence(0); }\n" K("o();"), "a fence"},
    {K("atom_inc(p);"), "an atomic operation"},
    {K("*p = sub_group_broadcast(1, 0);"), "a sub-group function"},
    {K("*p = work_group_reduce_add(1);"), "a work-group function"},
    {K("printf(\"a\");"), "printf"},
    {K("__asm volatile(\"mov %0, %tid.x;\" : \"=r\"(*p));"), "inline assembly"},
    {K("*p = __builtin_amdgcn_workitem_id_x();"), "a compiler's built-in"},
    {"kernel void k(read_only pipe int p) { }", "a pipe"},
    {"kernel void k(queue_t q) { }", "enqueue"},
    {"extern const size_t _local_id_x;\n" K("*p = _local_id_x;"), "from outside"},
    {K("*p = lane();"), "uses lane: neither defined"},
    {"int convert_id(void);\n" K("*p = convert_id();"), "neither defined"},
    {"#ifndef cl_arm_core_id\nint arm_get_core_id() { return 0; }\n#endif\n" K(
         "*p = arm_get_core_id();"),
     "neither defined"},
    {K("\n#if __OPENCL_VERSION__ < 200\n#else\nbarrier(0);\n#endif\n"),
     "makes of __OPENCL_VERSION__"},
    {IF_DRIVER "#define W local\n#else\n#define W global\n#endif\n#define C(a) get_ ## a ## "
               "_id\n#define D(a) C(a)\n" K("*p = D(W)(0);"),
     "may use get_local_id"},
    {IF_DRIVER "#define N 1\n#endif\n" K("\n#if N\nbarrier(0);\n#endif\n"), "makes of cl_khr_fp16"},
    {"kernel void\n" IF_DRIVER "o() { }\n#else\nk() { barrier(0); }\n#endif\n", "barrier"},
    {IF_DRIVER "kernel void k(long n) {\n#else\nkernel void k(int n) {\n#endif\nbarrier(0); }",
     "uses barrier"},
    {K("\n#if -1 < 0u\n#else\nbarrier(0);\n#endif\n"), "barrier"},

    {"kernel void o() { }", "no definition of k"},
    {"#include \"missing.h\"\n" K(""), "missing.h isn't found (a.cl:1)"},
    {K("") "{", "ends inside brackets"},
    {K("\n" IF_DRIVER "{\n#endif\n"), "brackets don't match"},
    {"#if 1\n" K(""), "no #endif"},
    {"#pragma push_macro(\"a\")\n" K(""), "push_macro"},
    {"#define C(a, b) a ## b\n#define D(a, b) C(a, b)\n" K("D(v, __OPENCL_VERSION__);"),
     "only the driver knows"},
    {K("\u00A0local int n;"), "non-ASCII"},
    {K(""), "-include", "-include a.h"},
    {K(""), "CLC++", "-cl-std=CLC++"},
};

START_TEST(a_kernel_is_free_only_if_nothing_that_it_reaches_could_tie_it)
{
    SCOPED char *reason = use_in(kernels[_i][0], kernels[_i][2]);
    if (kernels[_i][1])
        assert_contains(reason ? reason : "", kernels[_i][1]);
    else
        ck_assert_pstr_eq(reason, NULL);
}
END_TEST

START_TEST(includes_are_read_and_listed)
{
    SCOPED char *folder = scratch_path("headers");
    ck_assert(file_make_folders(folder, IGNORE_ERROR));
    free(
        scratch_file("headers/outer.h",
                     "\xEF\xBB\xBF#pragma once\r\n#include \"inner.h\"\r\n#include <outer.h>\r\n"));
    free(scratch_file("headers/inner.h", "\nint f() { return get_local_id(0); }"));
    SCOPED char *reason = use_in("#include FILE\n" K("f();"), "-I headers -DFILE=\"outer.h\"");
    assert_contains(reason, "a local id");
    assert_contains(reason, "headers/inner.h:2");
    ParsedSource *parsed =
        parsed_source_new(&(SourceText){"#include <outer.h>\n" K(""), "a.cl", NULL, folder});
    ck_assert_pstr_eq(parsed_source_local_size_use(parsed, "k"), NULL);
    ck_assert_uint_eq(parsed_source_includes(parsed)->count, 2);
    parsed_source_free(parsed);
    free(scratch_file("outer.h", ""));
    SCOPED char *ambiguous = use_in("#include <outer.h>\n" K(""), "-Iheaders");
    assert_contains(ambiguous, "a driver may take");
}
END_TEST

START_TEST(a_source_past_a_limit_is_never_free)
{
    SCOPED Text doubling = {0}, nested = {0};
    text_append(&doubling, "#define P(a) a ## a\n#define D(a) P(a)\n");
    text_append(&nested, "#define D(a) a\n");
    for (int i = 0; i < 2 * 250; i++) {
        text_append(&doubling, i < 40 ? "D(" : i == 40 ? "x" : i <= 80 ? ")" : "");
        text_append(&nested, i < 250 ? "D(" : ")");
    }
    SCOPED char *large = use_in(doubling.data, ""), *deep = use_in(nested.data, "");
    assert_contains(large, "expands to more than");
    assert_contains(deep, "nest too deeply");
}
END_TEST

static void append_random_lines(Random *random, int depth, Text *text)
{
    static const char *const conditions[] = {
        "#ifdef cl_a",      "#ifndef cl_b", "#if A", "#if defined B && !defined cl_a",
        "#if cl_b + A > 1", "#ifdef F"};
    static const char *const lines[] = {
        "#undef A\n#define A 1",
        "#undef A",
        "#undef B\n#define B local",
        "#undef B\n#define B global",
        "#undef F\n#define F(x) C(get_, x)",
        "#undef F\n#define F(x) x",
        "#undef G\n#define G F",
        "#undef G\n#define G(x) f",
        "int f() { return 0; }",
        "int f() { return ID(B); }",
        "int g() { return f(); }",
        "int g() { return G(local_size)(0); }",
        "int g() { return A; }",
    };
    for (int64_t count = random_between(random, 1, 4); count-- > 0;) {
        if (depth == 3 || random_between(random, 0, 2)) {
            text_printf(text, "%s\n", lines[random_between(random, 0, COUNT_OF(lines) - 1)]);
            continue;
        }
        text_printf(text, "%s\n", conditions[random_between(random, 0, COUNT_OF(conditions) - 1)]);
        append_random_lines(random, depth + 1, text);
        text_append(text, (const char *[]){"", "#else\n",
                                           "#elif defined cl_b\n"}[random_between(random, 0, 2)]);
        append_random_lines(random, depth + 1, text);
        text_append(text, "#endif\n");
    }
}

START_TEST(what_ties_a_kernel_on_some_driver_ties_it_on_an_unknown_one)
{
    static const char *const drivers[] = {"-Ucl_a -Ucl_b", "-Dcl_a -Ucl_b", "-Ucl_a -Dcl_b",
                                          "-Dcl_a -Dcl_b"};
    Random random = {1};
    int only_on_some = 0, free_on_all = 0;
    for (int round = 0; round < 600; round++) {
        SCOPED Text text = {0};
        text_append(
            &text,
            "#define C(a, b) a ## b\n#define I(a) get_ ## a ## _id(0)\n#define ID(a) I(a)\n#define "
            "B global\n#define F(x) f\n#define G F\nint f(int n) { }\nint g(int n) { }\n");
        append_random_lines(&random, 0, &text);
        text_append(&text, K("g();"));
        size_t tied = 0;
        for (size_t i = 0; i < COUNT_OF(drivers); i++) {
            SCOPED char *reason = use_in(text.data, drivers[i]);
            tied += reason != NULL;
        }
        SCOPED char *reason = use_in(text.data, "");
        ck_assert_msg(reason || !tied, "%s", text.data);
        only_on_some += tied && tied < COUNT_OF(drivers);
        free_on_all += !reason;
    }
    ck_assert_int_gt(only_on_some, 20);
    ck_assert_int_gt(free_on_all, 100);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, macros_expand_as_in_a_compiler, 0, COUNT_OF(expansions));
    tcase_add_loop_test(tests, a_kernel_is_free_only_if_nothing_that_it_reaches_could_tie_it, 0,
                        COUNT_OF(kernels));
    tcase_add_test(tests, includes_are_read_and_listed);
    tcase_add_test(tests, a_source_past_a_limit_is_never_free);
    tcase_add_test(tests, what_ties_a_kernel_on_some_driver_ties_it_on_an_unknown_one);
}
