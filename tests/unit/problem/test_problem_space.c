#include "problem_text.h"

#include "base/random.h"
#include "problem/rules.h"

#include <math.h>

#define EIGHT "[1, 2, 3, 4, 6, 8, 12, 16]"

static Problem *space_of(const char *tunables, const char *constraints, const char *local)
{
    SCOPED char *members = xasprintf("`tunables`: {%s}, `constraints`: [%s], " OUTPUT
                                     ", `stages`: [{`entry`: `k`, `global`: [8], "
                                     "`args`: [`y`, {`local`: `%s`}], `local`: [`a * a * 2`]}]",
                                     tunables, constraints, local);
    return problem_from(members);
}

START_TEST(counting_agrees_with_trying_every_configuration)
{
    static const char *const rules[] = {"`a % b == 0`", "`c * d <= 24`", "`b + d != 7`",
                                        "`a / (c - 2) >= 0`", "`d in (2, 4, 16)`"};
    Random random = {(uint64_t)_i};
    SCOPED Text constraints = {0};
    for (size_t i = 0; i < COUNT_OF(rules); i++) {
        if (random_next(&random) % 2) {
            text_separate(&constraints, ", ");
            text_append(&constraints, rules[i]);
        }
    }
    Problem *problem = space_of("`a`: " EIGHT ", `b`: " EIGHT ", `c`: " EIGHT ", `d`: " EIGHT,
                                text_view(&constraints), _i % 2 ? "b * c * 16" : "4");
    const ProblemSize *size = problem->sizes.items;
    double valid = 0, ruled_out = 0;
    for (int64_t index = 0; index < 4096; index++) {
        Config config = config_at(&size->kernel, index);
        valid += problem_config_fits(size, &test_device, &config, NULL);
    }
    SCOPED_WITH(config_count_free)
    ConfigCount count = problem_count_configs(size, &test_device, NULL, 4096, NULL);
    SCOPED_WITH(config_count_free)
    ConfigCount sample = problem_count_configs(size, &test_device, NULL, 200, NULL);
    vector_each (rule, &count.ruled_out)
        ruled_out += rule->count;
    ck_assert(count.exact && count.complete && count.total == 4096);
    ck_assert(count.valid == valid && (double)count.configs.count == valid &&
              ruled_out == 4096 - valid);
    ck_assert_double_eq_tol(sample.valid, valid, sample.exact ? 1e-9 : valid / 4);
    vector_each (config, &sample.configs)
        ck_assert(problem_config_fits(size, &test_device, config, NULL));
    problem_free(problem);
}

START_TEST(the_few_valid_configurations_of_a_vast_space_are_found)
{
    SCOPED Text tunables = {0}, constraints = {0};
    for (int name = 'a'; name <= 'l'; name++) {
        text_separate(&tunables, ", ");
        text_printf(&tunables, "`%c`: " EIGHT, name);
        if (name > 'b')
            text_printf(&constraints, "`%c == %c`, ", name, name - 1);
    }
    text_append(&constraints, "`a * l == 48`");
    Problem *problem = space_of(tunables.data, constraints.data, "4");
    const ProblemSize *size = problem->sizes.items;
    SCOPED_WITH(config_count_free)
    ConfigCount count = problem_count_configs(size, &test_device, NULL, 1000, NULL);
    // a is 3, 4, 6 or 8: with 12 and 16 a group would be too large.
    ck_assert(count.total == pow(8, 12) && count.valid == 4 && count.complete);
    Config usual;
    ck_assert(problem_default_config(size, &test_device, &usual, IGNORE_ERROR));
    ck_assert_int_eq(
        config_value(&size->kernel, &usual, 0) * config_value(&size->kernel, &usual, 11), 48);
    problem_free(problem);
}

START_TEST(a_rule_says_how_many_it_rules_out)
{
    Problem *problem = space_of("`a`: [8, 16], `mode`: [`x`, `y`, `z`], `gain`: [0.5, 2]",
                                "{`require`: `mode != 'y' or gain > 1`, `reason`: `y needs gain`}",
                                "mode == 'z' ? 2000 : 4");
    SCOPED_WITH(config_count_free)
    ConfigCount count = problem_count_configs(problem->sizes.items, &test_device, NULL, 100, NULL);
    static const struct {
        double count;
        const char *message;
    } wanted[] = {
        {5, "needs 512 work-items in a group, but the device allows 256"},
        {2, "needs 2000 bytes of local memory, but the device allows 1024"},
        {2, "y needs gain (mode = 'y', gain = 0.5)"},
    };
    ck_assert(count.valid == 3 && count.ruled_out.count == COUNT_OF(wanted));
    for (size_t i = 0; i < COUNT_OF(wanted); i++) {
        ck_assert_str_eq(count.ruled_out.items[i].example.message, wanted[i].message);
        ck_assert(count.ruled_out.items[i].count == wanted[i].count);
    }
    problem_free(problem);
}

START_TEST(an_empty_space_says_why)
{
    Problem *problem = space_of("`a`: [1, 2]", "`a > 2`", "4");
    Error error;
    ck_assert(!problem_default_config(problem->sizes.items, &test_device, &(Config){0}, &error));
    ck_assert_str_eq(error.message, "every configuration is ruled out: needs a > 2 (a = 1)");
    problem_free(problem);
}

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, counting_agrees_with_trying_every_configuration, 0, 12);
    tcase_add_test(tests, the_few_valid_configurations_of_a_vast_space_are_found);
    tcase_add_test(tests, a_rule_says_how_many_it_rules_out);
    tcase_add_test(tests, an_empty_space_says_why);
}
