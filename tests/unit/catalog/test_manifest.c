#include "support.h"

#include "catalog/manifest/manifest.h"
#include "catalog/plan.h"

#define STAGES "\"stages\": [{\"entry\": \"main\", \"args\": [\"output\"], \"global\": [1]}]"

// The fields start on line 3.
static Kernel *load(const char *fields, const char *source, Error *error)
{
    char *text = xasprintf("{\"kind\": \"conv\",\n \"key\": {},\n%s}", fields);
    char *path = scratch_file("mine.json", text);
    free(scratch_file("mine.cl", source));
    Kernel *kernel = manifest_load(path, false, error);
    free(path);
    free(text);
    return kernel;
}

static const char *const wrong[][2] = {
    {"\"priorty\": 1", "mine.json:3: priorty: unknown field 'priorty'; did you mean 'priority'?"},
    {"\"summary\": \"a\\\"[\",\n\"order\": 1.5", "mine.json:4: order: expected a whole number"},
    {"\"order\": 1,\n\"order\": 2", "mine.json:4: order: the field is given twice"},
    {"\"order\": 1,", "line 3, column 13: a comma is followed by nothing"},
    {"\"name\": \"other\"", "expected the file's name"},
    {"\"tolerance\": 0.01", "from 0.0001 to 0.001"},
    {"\"weights_layout\": \"oixy\"", "(valid: oiyx, yxio,"},
    {"\"tunables\": {\"a\": {\"values\": [1,\n2,\n1]}}", "mine.json:5: tunables.a.values[2]:"},
    {"\"tunables\": {\"a\": {\"values\": []}}", "from 1 to"},
    {"\"tunables\": {\"a\": {\"values\": [1, 2], \"labels\": [\"x\"]}}", "one for each of the 2"},
    {"\"tunables\": {\"groups\": {\"values\": [1]}}", "already a variable"},
    {"\"tunables\": {\"stride_x\": {\"values\": [1]}}", "macro STRIDE_X would override"},
    {"\"values\": {\"Input8_Pitch_y\": 1}", "macro INPUT8_PITCH_Y would override"},
    {"\"values\": {\"act_m\": 1}", "macro ACT_M would override"},
    {"\"values\": {\"has_fp16\": 1}", "macro HAS_FP16 would override"},
    {"\"values\": {\"type_f32\": 1}", "macro TYPE_F32 would override"},
    {"\"values\": {\"weights_layout\": 1}", "macro WEIGHTS_LAYOUT would override"},
    {"\"values\": {\"a-b\": 1}", "a name is a letter"},
    {"\"values\": {\"a\": \"b\", \"b\": 1}", "values.a: unknown variable 'b'"},
    {"\"constraints\": [{\"require\": 1}]", "constraints[0]: the field 'reason' is missing"},
    {"\"stages\": [{\"entry\": \"e\", \"args\": [\"inptu\"], \"global\": [1]}]",
     "did you mean 'input'"},
    {"\"stages\": [{\"entry\": \"e\", \"args\": [], \"global\": [1], \"local\": [1, 1]}]",
     "expected 1 sizes"},
    {"\"prepare\": [{\"entry\": \"e\", \"args\": [\"input\"], \"global\": [1]}], " STAGES,
     "isn't timed"},
    {"\"source\": \"absent.cl\", " STAGES, "absent.cl: No such file"},
    {"\"Order\": 1", "write it in lower case: 'order'"},
    {"\"order\":\x01 1, \x01\"summary\": \"a b\",\n\"tuning\": 1",
     "mine.json:4: tuning: expected true"},
    {"\"priority\": 1.5", "expected an expression"},
    {"\"constraints\": [{\"require\": true, \"reason\": \"r\"}]", "a string or a number"},
    {"\"values\": {\"a\": 1, \"A\": 2}", "the name 'A' is already taken"},
    {"\"stages\": [{\"entry\": \"e\", \"args\": [], \"global\": []}]", "one to three sizes"},
    {"\"stages\": [{\"entry\": \"e\", \"args\": []}]", "the field 'global' is missing"},
    {"\"stages\": []", "at least one timed stage"},
    {"\"source\": \"mine.cl\"", "needs 'stages'"},
};

START_TEST(a_wrong_manifest_names_the_place)
{
    Error error;
    ck_assert_ptr_null(load(wrong[_i][0], "", &error));
    assert_contains(error.message, wrong[_i][1]);
}
END_TEST

START_TEST(a_manifest_needs_a_kind_and_concrete_layouts)
{
    static const char *const cases[][2] = {
        {"{\"version_2\": {}}", "every .json file in a kernel folder must be a manifest"},
        {"{\"key\": {}}", "the field 'kind' is missing"},
        {"{\"kind\": \"fc\", \"key\": {\"input_layouts\": [\"any\"]}}", "concrete layouts"},
    };
    Error error;
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        ck_assert_ptr_null(manifest_parse(cases[i][0], "mine.json", false, &error));
        assert_contains(error.message, cases[i][1]);
    }
}
END_TEST

START_TEST(includes_are_put_in_place_once)
{
    Error error;
    free(scratch_file("part.cl", "#include \"part.cl\"\nPART"));
    Kernel *kernel = load(STAGES, "#include \"part.cl\"\r\n # include \"part.cl\"\r\nBODY", &error);
    assert_ok(kernel, error);
    assert_contains(kernel->source,
                    "#line 2 \"part.cl\"\nPART\n#line 2 \"mine.cl\"\n#line 3 \"mine.cl\"\nBODY\n");
    kernel_free(kernel);
    ck_assert_ptr_null(load(STAGES, "\n#include \"absent.cl\"", &error));
    assert_contains(error.message, "mine.cl:2: can't include \"absent.cl\"");
    ck_assert_ptr_null(load(STAGES, "// comment\rBODY\r", &error));
    assert_contains(error.message, "mine.cl:1: it holds a line that ends in CR alone");
}
END_TEST

static const char space[] =
    "\"tunables\": {\"rows\": {\"values\": [1, 2, 4]},"
    " \"way\": {\"values\": [0, 1], \"labels\": [\"plain\", \"fast\"], \"options\": [\"\", "
    "\"-DX\"]}},"
    "\"values\": {\"back\": \"-rows\", \"never\": \"1 / 0\"}, \"scratch\": {\"sums\": \"4 * "
    "rows\"},"
    "\"stages\": [{\"entry\": \"a\", \"args\": [\"sums\"], \"global\": [\"output.y\"], \"local\": "
    "[\"rows\"]},"
    " {\"entry\": \"b\", \"args\": [], \"global\": [\"never\"], \"when\": \"rows == 1\"}]";

START_TEST(the_last_tunable_changes_fastest)
{
    Error error;
    Kernel *kernel = load(space, "", &error);
    ck_assert_int_eq(config_count(kernel), 6);
    for (int64_t index = 0; index < 6; index++) {
        Config config = config_at(kernel, index);
        ck_assert_int_eq(config_value(kernel, &config, 0), 1 << (index / 2));
        ck_assert_int_eq(config_index(kernel, &config), index);
        char *text = config_format(kernel, &config);
        Config read = {0};
        assert_ok(config_apply(kernel, text, &read, &error), error);
        ck_assert_int_eq(config_index(kernel, &read), index);
        free(text);
    }
    ck_assert(!config_apply(kernel, "rows=3", &(Config){0}, &error));
    assert_contains(error.message, "rows can't be '3' (valid: 1, 2, 4)");
    ck_assert(!config_apply(kernel, "rows", &(Config){0}, &error));
    assert_contains(error.message, "expected NAME=VALUE");
    kernel_free(kernel);
}
END_TEST

START_TEST(a_stored_value_is_never_taken_for_a_label)
{
    Error error;
    Kernel *kernel = load(
        "\"tunables\": {\"log\": {\"values\": [1, 2], \"labels\": [\"2\", \"4\"]}}", "", &error);
    cJSON *stored = cJSON_Parse("{\"log\": 2}");
    Config config = {0};
    assert_ok(config_apply_json(kernel, stored, &config, &error), error);
    ck_assert_int_eq(config_value(kernel, &config, 0), 2);
    assert_ok(config_apply(kernel, "log=2", &config, &error), error);
    ck_assert_int_eq(config_value(kernel, &config, 0), 1);
    cJSON_Delete(stored);
    kernel_free(kernel);
}
END_TEST

START_TEST(a_plan_needs_a_timed_stage_and_positive_sizes)
{
    static const char *const cases[][2] = {
        {"\"global\": [1], \"when\": 0", "mine: 'when' leaves out every timed stage"},
        {"\"global\": [\"input.f - 8\"]", "mine: the size 'input.f - 8' comes to 0"},
    };
    Layer layer = layer_from("conv in=1x8x1x1 out=4 k=1");
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        Error error;
        Plan plan;
        char *stages = xasprintf("\"stages\": [{\"entry\": \"e\", \"args\": [], %s}]", cases[i][0]);
        Kernel *kernel = load(stages, "", &error);
        ck_assert(!plan_make(kernel, &layer, &(Device){0}, &(Config){0}, &plan, &error));
        ck_assert_str_eq(error.message, cases[i][1]);
        kernel_free(kernel);
        free(stages);
    }
}
END_TEST

START_TEST(a_plan_has_the_constants_and_the_launches)
{
    Error error;
    Kernel *kernel = load(space, "BODY", &error);
    Layer layer = layer_from("conv in=1x3x9x9 out=4 k=1 act=leaky:0.5");
    Config config = config_at(kernel, 5);
    Plan plan;
    assert_ok(plan_make(kernel, &layer, &(Device){0}, &config, &plan, &error), error);
    assert_contains(plan.program,
                    "#define ROWS 4\n#define WAY 1\n#define BACK (-4)\n#define INPUT_B 1\n");
    assert_contains(plan.program, "#define ACT_M (5.000000000e-01f)\n");
    ck_assert_str_eq(plan.options, "-DX");
    ck_assert_int_eq(plan.scratch_bytes.items[0], 16);
    ck_assert_uint_eq(plan.launches.count, 1);
    ck_assert_int_eq(plan.launches.items[0].global[0], 12);
    ck_assert_int_eq(plan.launches.items[0].arguments.items[0], BUFFER_SCRATCH);
    plan_free(&plan);
    kernel_free(kernel);
}
END_TEST

START_TEST(the_fingerprint_follows_the_source_but_not_the_space)
{
    Error error;
    Kernel *plain = load(STAGES, "A", &error), *edited = load(STAGES, "B", &error);
    Kernel *wider =
        load("\"tunables\": {\"a\": {\"values\": [1, 2]}}, \"priority\": 2, " STAGES, "A", &error);
    ck_assert_str_ne(plain->fingerprint, edited->fingerprint);
    ck_assert_str_eq(plain->fingerprint, wider->fingerprint);
    kernel_free(plain);
    kernel_free(edited);
    kernel_free(wider);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, a_wrong_manifest_names_the_place, 0, COUNT_OF(wrong));
    tcase_add_test(tests, a_manifest_needs_a_kind_and_concrete_layouts);
    tcase_add_test(tests, a_stored_value_is_never_taken_for_a_label);
    tcase_add_test(tests, a_plan_needs_a_timed_stage_and_positive_sizes);
    tcase_add_test(tests, includes_are_put_in_place_once);
    tcase_add_test(tests, the_last_tunable_changes_fastest);
    tcase_add_test(tests, a_plan_has_the_constants_and_the_launches);
    tcase_add_test(tests, the_fingerprint_follows_the_source_but_not_the_space);
}
