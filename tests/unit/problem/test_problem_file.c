#include "problem_text.h"

#include "problem/data.h"
#include "problem/plan.h"
#include "problem/rules.h"
#include "problem/shared_sources.h"

#define WITH_BUFFER(fields) STAGE ",\n`buffers`: {`y`: {" fields "}}"
#define WITH_OUTPUT(fields) WITH_BUFFER("`type`: `float`, `count`: 8, `role`: `output`, " fields)
#define WITH_ARGUMENT(argument) \
    OUTPUT ",\n`stages`: [{`entry`: `k`, `args`: [`y`, " argument "], `global`: [8]}]"
#define WITH(field) OUTPUT ", " STAGE ",\n" field

// Each fault is on line 3.
static const char *const faults[][2] = {
    {WITH("`tunable`: {}"), "tunable: unknown field 'tunable'; did you mean 'tunables'?"},
    {WITH("`tunables`: {`t`: {`values`: [8, 16], `default`: 12}}"),
     "tunables.t.default: the default must be one of the values"},
    {WITH("`tunables`: {`t`: [1, [2]]}"), "tunables.t[1]: expected a number, or a word"},
    {WITH("`tunables`: {`t`: [`a\\nb`]}"), "tunables.t[0]: expected a number, or a word"},
    {WITH("`tunables`: {`t`: [1, 1]}"), "tunables.t[1]: the value is listed twice"},
    {WITH("`constraints`: [`groups > 1`]"),
     "constraints[0]: unknown size, tunable or value 'groups'"},
    {WITH("`constraints`: [`max > 1`]"), "constraints[0]: unknown size, tunable or value 'max'"},
    {WITH("`sizes`: {`n`: 4}"), "sizes.n: expected named sizes"},
    {WITH("`sizes`: {`a`: {`n`: 4}, `b`: {`m`: 4}}"), "sizes.b.m: every size must have"},
    {WITH("`sizes`: {`a`: {`n`: 4}, `b`: {}}"), "sizes.b: the field 'n' is missing"},
    {WITH("`sizes`: {`a`: {`t`: 4}}, `tunables`: {`t`: [1]}"),
     "sizes.a.t: the name 't' is already taken"},
    {WITH("`source`: `missing.cl`"), "source: can't read"},
    {WITH("`reference`: `slow`"), "has no kernel named 'slow'"},
    {WITH("`tolerance`: 1"), "tolerance: expected a number from 0 to below 1"},
    {WITH_BUFFER("`type`: `flaot`, `count`: 8, `role`: `output`"),
     "buffers.y.type: unknown type 'flaot'"},
    {WITH_BUFFER("`type`: `int`, `count`: `4 - 4`, `role`: `output`"),
     "buffers.y.count: it comes to 0"},
    {WITH_BUFFER("`type`: `int`, `count`: `device.compute_units`, `role`: `output`"),
     "nothing may depend on the device"},
    {WITH_BUFFER("`type`: `int`, `count`: 8"), "buffers.y: the field 'role' is missing"},
    {WITH_BUFFER("`type`: `int`, `count`: 8, `role`: `input`"),
     "buffers: no buffer has the role output"},
    {WITH_BUFFER("`type`: `uchar`, `count`: 8, `role`: `output`, `value`: 256"),
     "256 is no value of the type uchar"},
    {WITH_BUFFER("`type`: `half`, `count`: 8, `role`: `output`, `range`: [0, 1e5]"),
     "100000 is no value of the type half"},
    {"`tunables`: {`t`: [1]}, " WITH_BUFFER("`type`: `int`, `count`: `t`, `role`: `output`"),
     "it can't depend on a tunable"},
    {WITH_OUTPUT("`range`: [1, 0]"), "buffers.y.range: expected two finite numbers"},
    {WITH_OUTPUT("`range`: [0, 1], `value`: 0"), "give only one of"},
    {WITH_OUTPUT("`expect`: `p.cl`"), "has 21 bytes, but the buffer has 32"},
    {WITH_OUTPUT("`value`: 0}, `z`: {`type`: `int`, `count`: 1, `role`: `output`"),
     "buffers.z: no stage takes this output"},
    {WITH_OUTPUT("`value`: 0}, `z`: {`view`: {`of`: `y`, `offset`: 16, `bytes`: 17}"),
     "it ends at byte 33, but y has 32"},
    {WITH_ARGUMENT("`z`"), "stages[0].args[1]: unknown buffer 'z'"},
    {"`sizes`: {`a`: {`n`: 4}}, " WITH_ARGUMENT("`n`"),
     "a number needs its type, as in {\"int\": \"n\"}"},
    {WITH_ARGUMENT("4"), "expected a buffer's name, null, or an object"},
    {WITH_ARGUMENT("{`int`: 0.5}"), "0.5 is no value of the type int"},
    {WITH_ARGUMENT("{`uint`: -1}"), "-1 is no value of the type uint"},
    {WITH_ARGUMENT("{`float4`: [1, 2]}"), "expected 4 values"},
    {WITH_ARGUMENT("{`bytes`: `abc`}"), "expected two hexadecimal digits"},
    {WITH_ARGUMENT("{`size_t`: 1}"), "expected a type of OpenCL C"},
    {WITH("`prepare`: [{`entry`: `k`, `args`: [`y`], `global`: [1], `options`: `-DN={n`}]"),
     "a { has no }"},
    {OUTPUT ", `stages`: [{`entry`: `k`, `args`: [`y`], `global`: [8], `options`: `-D N=1`},\n"
            "{`entry`: `k`, `args`: [`y`], `global`: [8], `options`: `-DN=2`}]",
     "stages[1].options: an earlier stage has -DN=1"},
};

START_TEST(a_fault_gets_its_line_and_cause)
{
    Error error;
    ck_assert_ptr_null(parse_with_source(faults[_i][0], "__kernel void k() {}\n", &error));
    assert_contains(error.message, "p.json:3: ");
    assert_contains(error.message, faults[_i][1]);
}

START_TEST(a_source_may_not_override_a_tunable)
{
    Error error;
    const char *members = WITH("`tunables`: {`TILE`: [1, 2], `tile`: [1, 2]}");
    ck_assert_ptr_null(parse_with_source(members, "\n#define TILE 4\nk", &error));
    assert_contains(error.message, "p.cl:2: this #define overrides the tunable TILE");
    Problem *problem =
        parse_with_source(members, "#ifndef TILE\n#define TILE 4\n#endif\nk", &error);
    assert_ok(problem, error);
    SCOPED_STRINGS Strings unused = problem_unused_tunables(problem);
    ck_assert(unused.count == 1 && strcmp(unused.items[0], "tile") == 0);
    problem_free(problem);
}

static ProblemPlan plan_of(const Problem *problem, const char *assignments)
{
    const ProblemSize *size = problem->sizes.items;
    Config config;
    ProblemPlan plan;
    Error error;
    assert_ok(problem_default_config(size, &test_device, &config, &error) &&
                  config_apply(&size->kernel, assignments, &config, &error) &&
                  problem_plan_make(size, &problem->program, &test_device, &config, &plan, &error),
              error);
    return plan;
}

START_TEST(tunables_keep_their_spelling)
{
    Problem *problem =
        problem_from("`sizes`: {`a`: {`n`: `1 << 4`, `dt`: 0.5}}, `options`: `-DV={1}`, " OUTPUT ","
                     "`tunables`: {`N`: [3, -4], `gain`: {`values`: [1.0, 2.0], `default`: 2}, "
                     "`T`: [`float`, `unsigned int`],"
                     "  `groups`: {`values`: [0, 6], `macro`: false, `options`: [``, `-w`]}},"
                     "`stages`: [{`entry`: `k`, `args`: [`y`], `global`: [`n`], `local`: "
                     "[`groups`], `offset`: [`n / 2`],"
                     "  `options`: `-DW={n * N} -DT2={T} -DB={{}`}]");
    SCOPED_WITH(problem_plan_free)
    ProblemPlan usual = plan_of(problem, ""),
                other = plan_of(problem, "N=-4,T=unsigned int,groups=6");
    assert_contains(usual.plan.constants,
                    "#define N 3\n#undef gain\n#define gain 2.0\n#undef T\n#define T float\n");
    assert_contains(other.plan.constants, "#define T unsigned int\n");
    ck_assert(!strstr(other.plan.constants, "define groups") &&
              !strstr(other.plan.constants, "define n "));
    ck_assert_str_eq(usual.plan.options, "-DV={1} -DW=48 -DT2=float -DB={}");
    ck_assert_str_eq(other.plan.options, "-DV={1} -DW=-64 -DT2=unsigned int -DB={} -w");
    const Launch *first = usual.plan.launches.items, *second = other.plan.launches.items;
    ck_assert(first->global[0] == 16 && first->local[0] == 0 && first->offset[0] == 8);
    ck_assert(second->global[0] == 18 && second->local[0] == 6);
    problem_free(problem);
}

START_TEST(values_are_laid_out_as_in_c)
{
    Problem *problem = problem_from("`sizes`: {`a`: {`n`: 4}}, " WITH_ARGUMENT(
        "{`struct`: [{`char`: `-n`}, {`float3`: [1, `1.0 / n`, `1 / n`]},"
        "{`ulong`: `0xfffffffffffffffe`}, {`half`: 1}, {`bytes`: `0a ff`}]}"));
    struct __attribute__((aligned(16))) {
        int8_t small, gap[15];
        float vector[4];
        uint64_t large;
        uint16_t half;
        uint8_t raw[6];
    } want = {-4, {0}, {1, 0.25f, 0, 0}, UINT64_MAX - 1, 0x3c00, {10, 255}};
    SCOPED_WITH(problem_plan_free) ProblemPlan plan = plan_of(problem, "");
    ck_assert_int_eq(plan.memory.arguments.items[1].bytes, 48);
    ck_assert_mem_eq(plan.memory.values.data, &want, sizeof want);
    problem_free(problem);
}

START_TEST(random_data_fills_its_range)
{
    enum { COUNT = 4096 };
    ScalarType type = (ScalarType)_i;
    SCOPED char *members =
        xasprintf(WITH_BUFFER("`type`: `%s`, `count`: %d, `role`: `input_output`, `range`: [3, 9]"),
                  scalar_type_names.names[type], COUNT);
    Problem *problem = problem_from(members);
    const ProblemBuffer *buffer = problem->sizes.items->buffers.items;
    static char content[3][COUNT * 8];
    for (uint64_t i = 0; i < 3; i++)
        ck_assert(data_fill(&buffer->first, &buffer->memory, i / 2, content[i], IGNORE_ERROR));
    ScalarValue least = 100, most = 0;
    for (size_t i = 0; i < COUNT; i++) {
        ScalarValue value = scalar_load(type, content[0], i);
        least = value < least ? value : least;
        most = value > most ? value : most;
    }
    ck_assert(least >= 3 && least < 3.1L && most > 8.9L && most <= 9);
    ck_assert(memcmp(content[0], content[1], COUNT) == 0 &&
              memcmp(content[0], content[2], COUNT) != 0);
    problem_free(problem);
}

static char *fingerprint_of(const char *members, const char *header)
{
    Error error;
    free(scratch_file("p.h", header));
    Problem *problem = parse_with_source(members, "#include \"p.h\"\nk\n", &error);
    assert_ok(problem, error);
    char *fingerprint = xstrdup(problem->sizes.items->kernel.fingerprint);
    problem_free(problem);
    return fingerprint;
}

START_TEST(a_fingerprint_covers_what_decides_a_trial)
{
    static const struct {
        const char *members, *header;
        bool same;
    } versions[] = {
        {WITH("`tunables`: {`t`: [1, 2, 3]}, `constraints`: [`t < 3`], `summary`: `x`"), "a", true},
        {WITH("`tunables`: {`t`: [1, 2]}"), "b", false},
        {WITH("`tunables`: {`t`: [2, 1]}"), "a", false},
        {WITH("`tunables`: {`t`: [1, 2]}, `options`: `-w`"), "a", false},
        {WITH("`tunables`: {`t`: [1, 2]}, `tolerance`: 0.1"), "a", false},
        {WITH("`tunables`: {`t`: [1, 2]}, `reference`: `k`"), "a", false},
        {WITH("`tunables`: {`t`: [1, 2]}, `sizes`: {`a`: {`n`: 1}}"), "a", false},
        {"`tunables`: {`t`: [1, 2]}, " WITH_OUTPUT("`value`: 1"), "a", false},
    };
    SCOPED char *usual = fingerprint_of(WITH("`tunables`: {`t`: [1, 2]}"), "a");
    for (size_t i = 0; i < COUNT_OF(versions); i++) {
        SCOPED char *other = fingerprint_of(versions[i].members, versions[i].header);
        ck_assert_msg((strcmp(usual, other) == 0) == versions[i].same, "version %zu", i);
    }
}

START_TEST(the_order_of_members_counts_for_nothing)
{
    Problem *first = problem_from(
        "`sizes`: {`a`: {`w`: 2, `h`: 4}}, `tunables`: {`t`: [1], `u`: [2]}, " WITH_OUTPUT(
            "`value`: 0}, `x`: {`type`: `int`, `count`: 1, `role`: `input`"));
    Problem *second =
        problem_from("`sizes`: {`b`: {`h`: 4, `w`: 2}}, `tunables`: {`u`: [2], `t`: [1]}, "
                     "`stages`: [{`args`: [`y`], `entry`: `k`, `global`: [8]}],"
                     "`buffers`: {`x`: {`type`: `int`, `count`: 1, `role`: `input`}, `y`: "
                     "{`value`: 0, `type`: `float`, `count`: 8, `role`: `output`}}");
    ck_assert_str_eq(first->sizes.items->key, "p;h=4;w=2");
    ck_assert_str_eq(second->sizes.items->key, "p;h=4;w=2");
    ck_assert_str_eq(first->sizes.items->kernel.fingerprint,
                     second->sizes.items->kernel.fingerprint);
    problem_free(first);
    problem_free(second);
}

START_TEST(a_number_with_a_point_is_a_real)
{
    Problem *problem = problem_from(
        "`sizes`: {`a`: {`n`: 1, `dt`: 1.0}}, `values`: {`m`: 1, `h`: 1.0}, " WITH_ARGUMENT(
            "{`float4`: [`n / 2`, `dt / 2`, `m / 4`, `h / 4`]}"));
    SCOPED_WITH(problem_plan_free) ProblemPlan plan = plan_of(problem, "");
    static const float want[] = {0, 0.5f, 0, 0.25f};
    ck_assert_mem_eq(plan.memory.values.data, want, sizeof want);
    problem_free(problem);
}

START_TEST(a_reference_takes_what_it_lacks_from_the_problem)
{
    static const char *const references[] = {"`plain`", "{`entry`: `plain`}",
                                             "{`entry`: `plain`, `global`: [1]}"};
    SCOPED char *members = xasprintf(WITH("`reference`: %s"), references[_i]);
    Error error;
    Problem *problem = parse_with_source(members, "k plain\n", &error);
    assert_ok(problem, error);
    SCOPED_WITH(problem_plan_free) ProblemPlan plan = {0};
    assert_ok(problem_plan_make(problem->sizes.items, &problem->reference, &test_device,
                                &(Config){0}, &plan, &error),
              error);
    ck_assert_str_eq(plan.plan.launches.items->entry, "plain");
    ck_assert(plan.memory.arguments.count == 1 &&
              plan.plan.launches.items->global[0] == (_i < 2 ? 8 : 1));
    problem_free(problem);
}

START_TEST(only_macros_that_the_source_may_use_change_the_program)
{
    static const struct {
        const char *source;
        bool same;
    } sources[] = {{"k my_tile tiles", true},
                   {"k (tile)", false},
                   {"k ti ## le", false},
                   {"k\n#include <driver.h>", false}};
    Error error;
    Problem *problem =
        parse_with_source(WITH("`tunables`: {`tile`: [1, 2]}"), sources[_i].source, &error);
    assert_ok(problem, error);
    SCOPED_WITH(problem_plan_free)
    ProblemPlan first = plan_of(problem, ""), second = plan_of(problem, "tile=2");
    ck_assert((strcmp(first.plan.program, second.plan.program) == 0) == sources[_i].same);
    problem_free(problem);
}

START_TEST(a_cache_is_no_problem)
{
    SCOPED char *cache = scratch_file(
        "c.json", "{\"version_2\": {\"2\": {\"PROBLEM\": {\"problem\": [\"problem\", 0]}}}}");
    SCOPED char *broken = scratch_file("b.json", "{\"problem\" : 1,,");
    ck_assert(!problem_is_file(cache) && problem_is_file(broken));
}

START_TEST(a_header_is_included_as_often_as_the_source_asks)
{
    Error error;
    free(scratch_file("list.h", "ENTRY\n"));
    Problem *problem = parse_with_source(OUTPUT ", " STAGE,
                                         "#include \"list.h\"\n#include \"list.h\"\nk\n", &error);
    assert_ok(problem, error);
    ck_assert_ptr_nonnull(strstr(strstr(problem->program.kernel->source, "ENTRY") + 1, "ENTRY"));
    problem_free(problem);
}

START_TEST(problems_share_a_source_with_the_same_options)
{
    SCOPED char *path = scratch_path("p.json");
    free(scratch_file("p.cl", "k\n"));
    SCOPED_WITH(shared_sources_free) SharedSources shared = {0};
    Problem *problems[3];
    for (int i = 0; i < 3; i++) {
        SCOPED char *text = xasprintf(
            "{\"problem\": 1, \"options\": \"-I%d\", \"untunable\": \"\", \"buffers\": {}, "
            "\"stages\": [{\"entry\": \"k\", \"args\": [], \"global\": [1]}]}",
            i / 2);
        Error error;
        assert_ok(problems[i] = problem_parse_sharing(text, path, &shared, &error), error);
    }
    ck_assert_ptr_eq(problems[0]->program.kernel->source, problems[1]->program.kernel->source);
    ck_assert_ptr_ne(problems[0]->program.kernel->source, problems[2]->program.kernel->source);
    ck_assert_str_eq(problems[0]->sizes.items->kernel.fingerprint,
                     problems[1]->sizes.items->kernel.fingerprint);
    for (int i = 0; i < 3; i++)
        problem_free(problems[i]);
}

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, a_fault_gets_its_line_and_cause, 0, (int)COUNT_OF(faults));
    tcase_add_test(tests, a_source_may_not_override_a_tunable);
    tcase_add_test(tests, tunables_keep_their_spelling);
    tcase_add_test(tests, values_are_laid_out_as_in_c);
    tcase_add_loop_test(tests, random_data_fills_its_range, 0, SCALAR_TYPE_COUNT);
    tcase_add_test(tests, a_fingerprint_covers_what_decides_a_trial);
    tcase_add_test(tests, the_order_of_members_counts_for_nothing);
    tcase_add_test(tests, a_number_with_a_point_is_a_real);
    tcase_add_loop_test(tests, a_reference_takes_what_it_lacks_from_the_problem, 0, 3);
    tcase_add_loop_test(tests, only_macros_that_the_source_may_use_change_the_program, 0, 4);
    tcase_add_test(tests, a_cache_is_no_problem);
    tcase_add_test(tests, a_header_is_included_as_often_as_the_source_asks);
    tcase_add_test(tests, problems_share_a_source_with_the_same_options);
}
