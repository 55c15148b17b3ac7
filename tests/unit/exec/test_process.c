// Worker processes, asked for things that need no device.
#include "../support.h"

#include "base/clock.h"
#include "exec/process.h"

#include <pthread.h>
#include <unistd.h>

static Error error;

static CallStatus ask(Process *process, const char *handler, double seconds)
{
    Message request = message_request(handler), answer = {.descriptor = -1};
    Text output = {0};
    CallStatus status =
        process_call(process, &request, seconds, &(Wait){0}, &answer, &output, &error);
    if (status == CALL_ANSWERED)
        assert_contains(json_string(answer.body, "error"), handler);
    text_free(&output);
    message_free(&request);
    message_free(&answer);
    return status;
}

START_TEST(a_request_out_of_place_is_refused_and_the_worker_lives)
{
    Process *process = process_start(NULL, &error);
    ck_assert_int_eq(ask(process, "nonsense", 120), CALL_ANSWERED);
    ck_assert_int_eq(ask(process, "launch", 120), CALL_ANSWERED);
    ck_assert(!process_has_died(process));
    process_kill(process);
    ck_assert(process_has_died(process));
    process_free(process);
}

static void *resume_later(void *resumed_at)
{
    sleep(3);
    *(double *)resumed_at = clock_now();
    process_run_alone(NULL);
    return NULL;
}

START_TEST(one_that_runs_alone_suspends_the_others_and_their_deadlines)
{
    Process *alone = process_start(NULL, &error), *other = process_start(NULL, &error);
    ck_assert_int_eq(ask(other, "nonsense", 120), CALL_ANSWERED);
    process_run_alone(alone);
    ck_assert_int_eq(ask(alone, "nonsense", 120), CALL_ANSWERED);

    double resumed_at;
    pthread_t thread;
    pthread_create(&thread, NULL, resume_later, &resumed_at);
    ck_assert_int_eq(ask(other, "nonsense", 2), CALL_ANSWERED);
    double answered_at = clock_now();
    pthread_join(thread, NULL);
    ck_assert_double_gt(answered_at, resumed_at);
    process_free(alone);
    process_free(other);
}

static void *start_process(void *process)
{
    *(Process **)process = process_start(NULL, &error);
    return NULL;
}

START_TEST(it_outlives_the_thread_that_started_it)
{
    Process *process;
    pthread_t thread;
    pthread_create(&thread, NULL, start_process, &process);
    pthread_join(thread, NULL);
    ck_assert_int_eq(ask(process, "nonsense", 120), CALL_ANSWERED);
    process_free(process);
}

void add_tests(TCase *tests)
{
    tcase_add_test(tests, a_request_out_of_place_is_refused_and_the_worker_lives);
    tcase_add_test(tests, one_that_runs_alone_suspends_the_others_and_their_deadlines);
    tcase_add_test(tests, it_outlives_the_thread_that_started_it);
}
