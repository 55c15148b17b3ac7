// The pool's threads. No worker's process is started, so the devices need not exist.
#include "../support.h"

#include "worker/pool.h"

#include <locale.h>
#include <stdatomic.h>
#include <sys/resource.h>
#include <unistd.h>

enum { THREADS = 4, ITEMS = 1000 };

static const Device first, second;
static const Device *const devices[THREADS] = {&first, &second, &second, &first};
static atomic_int calls[ITEMS];
static Error error;

static bool count_call(const PoolThread *thread, size_t item, void *context, Error *failure)
{
    (void)context, (void)failure;
    calls[item] += worker_device(thread->worker) == devices[thread->index];
    return true;
}

START_TEST(each_item_is_done_once_in_every_round)
{
    WorkerPool *pool = worker_pool_new(devices, THREADS, NULL);
    for (int round = 1; round <= 2; round++) {
        assert_ok(worker_pool_for_each(pool, ITEMS, count_call, NULL, &error), error);
        for (size_t i = 0; i < ITEMS; i++)
            ck_assert_int_eq(calls[i], round);
    }
    worker_pool_free(pool);
}

// Every thread has an item before any fails, and the one real failure comes last.
static bool fail_together(const PoolThread *thread, size_t item, void *context, Error *failure)
{
    (void)thread, (void)context;
    for (calls[0]++; calls[0] < THREADS;)
        usleep(1000);
    if (item)
        return error_set(failure, ERROR_INTERRUPTED, "interrupted");
    usleep(20000);
    return error_set(failure, ERROR_DEVICE, "lost");
}

START_TEST(a_failure_ends_the_work_and_outranks_interruptions)
{
    WorkerPool *pool = worker_pool_new(devices, THREADS, NULL);
    ck_assert(!worker_pool_for_each(pool, ITEMS, fail_together, NULL, &error));
    ck_assert_str_eq(error.message, "lost");
    ck_assert_int_eq(calls[0], THREADS);
    worker_pool_free(pool);
}

static void count_thread(const PoolThread *thread, void *context)
{
    (void)context;
    calls[thread->index]++;
}

START_TEST(an_abort_reaches_one_thread_until_it_is_cleared)
{
    WorkerPool *pool = worker_pool_new(devices, THREADS, NULL);
    assert_ok(worker_pool_start(pool, count_thread, NULL, &error), error);
    const PoolThread *aborted = worker_pool_thread(pool, 2);
    pool_thread_abort(aborted);
    for (size_t i = 0; i < THREADS; i++)
        ck_assert(wait_continue(&worker_pool_thread(pool, i)->wait, &error) == (i != 2));
    pool_thread_clear_abort(aborted);
    ck_assert(wait_continue(&aborted->wait, &error));
    worker_pool_free(pool);
    ck_assert_int_eq(calls[0] + calls[1] + calls[2] + calls[3], THREADS);
}

START_TEST(short_of_descriptors_no_thread_works)
{
    struct rlimit usual;
    getrlimit(RLIMIT_NOFILE, &usual);
    int lowest_free = dup(STDERR_FILENO);
    close(lowest_free);
    setrlimit(RLIMIT_NOFILE, &(struct rlimit){lowest_free + 1, usual.rlim_max});
    WorkerPool *pool = worker_pool_new(devices, THREADS, NULL);
    bool started = worker_pool_start(pool, count_thread, NULL, &error);
    setrlimit(RLIMIT_NOFILE, &usual);
    worker_pool_free(pool);
    ck_assert(!started && calls[0] == 0);
    assert_contains(error.message, "can't start 4 workers");
}

static void note_locale(const PoolThread *thread, void *expected)
{
    calls[thread->index] = uselocale((locale_t)0) == expected;
}

START_TEST(the_threads_have_their_creators_locale)
{
    locale_t own = newlocale(LC_ALL_MASK, "C", NULL);
    uselocale(own);
    WorkerPool *pool = worker_pool_new(devices, THREADS, NULL);
    assert_ok(worker_pool_start(pool, note_locale, own, &error), error);
    worker_pool_free(pool);
    ck_assert_int_eq(calls[0] + calls[1] + calls[2] + calls[3], THREADS);
}

void add_tests(TCase *tests)
{
    tcase_add_test(tests, each_item_is_done_once_in_every_round);
    tcase_add_test(tests, a_failure_ends_the_work_and_outranks_interruptions);
    tcase_add_test(tests, an_abort_reaches_one_thread_until_it_is_cleared);
    tcase_add_test(tests, short_of_descriptors_no_thread_works);
    tcase_add_test(tests, the_threads_have_their_creators_locale);
}
