#include "support.h"

#include "catalog/manifest/manifest.h"
#include "catalog/source/code_hash.h"

#define FC_OR_ELSE(fc, other) "#if KIND == KIND_FC\n" fc "\n#else\n" other "\n#endif\n"

// For a kernel of conv and conv_eltwise.
static const struct {
    const char *before, *after;
    bool same;
} edits[] = {
    {"int a = f(1, b);", "// Why.\nint a=f(1,\n\t b) /* it's\n so */;\n\n", true},
    {"#line 1 \"a.cl\"\nint a;", "#line 9 \"a.cl\"\nint a;", true},
    {"#define F(x) x + 1 // One.\n", "#define F(x)   \\\n    x + 1\n", true},
    {FC_OR_ELSE("int a;", "int b;"), FC_OR_ELSE("#if X\n#else\nint c;\n#endif", "int b;"), true},
    {"#if KIND == KIND_CONV || KIND == KIND_CONV_ELTWISE\n#else\na\n#endif\n",
     "#if KIND == KIND_CONV || KIND == KIND_CONV_ELTWISE\n#else\nb\n#endif\n", true},
    {FC_OR_ELSE("int a;", "int b;"), FC_OR_ELSE("int a;", "int c;"), false},
    {"#if KIND == KIND_FC\n#endif\na", "#if KIND == KIND_FC\n#endif\nb", false},
    {"#if KIND == KIND_CONV\n#else\na\n#endif\n", "#if KIND == KIND_CONV\n#else\nb\n#endif\n",
     false},
    {"#if KIND == KIND_FC || X\na\n#endif\n", "#if KIND == KIND_FC || X\nb\n#endif\n", false},
    {"#if KIND == KIND_FC\n#elif X\n#endif\n", "#if KIND == KIND_FC\n#elif Y\n#endif\n", false},
    {"#define F(x) x\n", "#define F (x) x\n", false},
    {"#define A 1\n+ 2", "#define A 1 + 2", false},
    {"a - -b", "a--b", false},
    {"int a", "inta", false},
    {"asm(\"//sm_90a fence;\");", "asm(\"//sm_90a wait;\");", false},
};

START_TEST(only_code_that_the_kinds_reach_counts)
{
    uint32_t kinds = BIT(KIND_CONV) | BIT(KIND_CONV_ELTWISE);
    bool same = code_hash(edits[_i].before, kinds) == code_hash(edits[_i].after, kinds);
    ck_assert_msg(same == edits[_i].same, "%s", edits[_i].after);
}
END_TEST

// Edits a line of a shared file in the kernel's assembled source.
static bool edit_stales(const char *manifest, const char *line)
{
    Kernel *kernel = manifest_load(manifest, true, &(Error){0});
    const char *found = strstr(kernel->source, line);
    ck_assert_ptr_nonnull(found);
    int before = (int)(found - kernel->source) + (int)strlen(line);
    SCOPED char *edited =
        xasprintf("%.*sint added;\n%s", before, kernel->source, kernel->source + before);
    bool stales = code_hash(edited, kernel->kinds) != code_hash(kernel->source, kernel->kinds);
    kernel_free(kernel);
    return stales;
}

START_TEST(an_edit_for_one_kind_leaves_the_other_kernels_alone)
{
    static const char branch[] = "#if KIND == KIND_FC\n";
    ck_assert(edit_stales("kernels/fc/fc_gemm_tiled.json", branch));
    ck_assert(!edit_stales("kernels/conv/conv_gemm_tiled.json", branch));
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, only_code_that_the_kinds_reach_counts, 0, COUNT_OF(edits));
    tcase_add_test(tests, an_edit_for_one_kind_leaves_the_other_kernels_alone);
}
