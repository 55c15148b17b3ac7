// A context without commands or jobs, as a library uses it.
#include "../support.h"

#include "base/parallel.h"
#include "context/context.h"
#include "select/findings.h"

static Context *open_context(void)
{
    Context *context = context_new();
    char *profile = xasprintf("%s/tests/fixtures/profiles/gpu.json", getenv("TUNESCOPE_SOURCE"));
    context_request_device(context, profile);
    free(profile);
    return context;
}

static Choice choose(Context *context)
{
    Error error;
    Selector selector;
    Layer layer = layer_from("fc in=1x64 out=32 layout=bf");
    assert_ok(context_selector(context, &selector, &error), error);
    return selector_choose(&selector, &layer);
}

// The second denies what the first chooses.
static void choose_in_own_context(size_t thread, void *state)
{
    char **names = state;
    Context *context = open_context();
    if (thread)
        strings_add(&context->denied, choose(context).kernel->name);
    names[thread] = xstrdup(choose(context).kernel->name);
    context_free(context);
}

START_TEST(two_contexts_on_two_threads_keep_their_own_settings)
{
    char *names[2];
    parallel_for(2, choose_in_own_context, names);
    Context *context = open_context();
    ck_assert_str_eq(names[0], choose(context).kernel->name);
    ck_assert_str_ne(names[1], names[0]);
    context_free(context);
    free(names[0]);
    free(names[1]);
}
END_TEST

static bool is_unfit(const KernelUse *use)
{
    char *why = findings_why_unfit(use);
    bool unfit = why != NULL;
    free(why);
    return unfit;
}

START_TEST(a_failure_to_verify_stays_in_its_context)
{
    Context *contexts[] = {open_context(), open_context()};
    Choice choices[2];
    KernelUse uses[2];
    for (int i = 0; i < 2; i++) {
        choices[i] = choose(contexts[i]);
        uses[i] = (KernelUse){contexts[i]->device, choices[i].kernel, &choices[i].layer,
                              &choices[i].config};
    }
    findings_add_failure(&uses[0], "it crashed");
    ck_assert(is_unfit(&uses[0]) && !is_unfit(&uses[1]));
    findings_forget_failures(contexts[1]->device);
    ck_assert(is_unfit(&uses[0]));
    findings_forget_failures(contexts[0]->device);
    ck_assert(!is_unfit(&uses[0]));
    context_free(contexts[0]);
    context_free(contexts[1]);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, two_contexts_on_two_threads_keep_their_own_settings);
    tcase_add_test(tests, a_failure_to_verify_stays_in_its_context);
}
