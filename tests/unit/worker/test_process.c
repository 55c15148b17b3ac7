// Worker processes, asked for things that need no device.
#include "../support.h"

#include "base/clock.h"
#include "worker/process.h"

#include <glob.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <sys/socket.h>
#include <sys/wait.h>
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

static void signal_children(int number)
{
    glob_t processes;
    ck_assert_int_eq(glob("/proc/[0-9]*", 0, NULL, &processes), 0);
    for (size_t i = 0; i < processes.gl_pathc; i++) {
        pid_t pid = (pid_t)strtol(processes.gl_pathv[i] + strlen("/proc/"), NULL, 10);
        if (waitid(P_PID, (id_t)pid, &(siginfo_t){0}, WEXITED | WNOHANG | WNOWAIT) == 0)
            kill(pid, number);
    }
    globfree(&processes);
}

// The larger request is more than the socket holds.
START_TEST(a_stopped_worker_meets_the_deadline)
{
    Process *process = process_start(NULL, &error);
    ck_assert_int_eq(ask(process, "nonsense", 120), CALL_ANSWERED);
    signal_children(SIGSTOP);
    Message request = message_request("nonsense"), answer;
    text_printf(&request.bytes, "%*s", _i << 24, "");
    Text output = {0};
    ck_assert_int_eq(process_call(process, &request, 0.3, &(Wait){0}, &answer, &output, &error),
                     CALL_KILLED);
    assert_contains(error.message, "was stopped from outside");
    text_free(&output);
    message_free(&request);
    process_free(process);
}
END_TEST

static void reap_all(int number)
{
    (void)number;
    while (waitpid(-1, NULL, WNOHANG) > 0)
        continue;
}

START_TEST(a_host_may_ignore_or_reap_its_children)
{
    void (*handler)(int) = _i ? reap_all : SIG_IGN;
    sigaction(SIGCHLD, &(struct sigaction){.sa_handler = handler}, NULL);
    Process *process = process_start(NULL, &error);
    ck_assert_int_eq(ask(process, "nonsense", 120), CALL_ANSWERED);
    signal_children(SIGKILL);
    while (waitid(P_ALL, 0, &(siginfo_t){0}, WEXITED | WNOHANG | WNOWAIT) == 0)
        usleep(1000);
    // Sending to it raises no SIGPIPE.
    ck_assert_int_eq(ask(process, "nonsense", 120), CALL_KILLED);
    assert_contains(error.message, "the cause is unknown");
    process_free(process);

    process = process_start(NULL, &error);
    ck_assert_int_eq(ask(process, "nonsense", 120), CALL_ANSWERED);
    process_free(process);
    ck_assert_int_eq(waitpid(-1, NULL, WNOHANG), -1);
    ck_assert(signal(SIGCHLD, SIG_DFL) == handler);
}
END_TEST

START_TEST(it_keeps_none_of_the_hosts_descriptors_and_takes_no_standard_stream)
{
    int ends[2];
    ck_assert_int_eq(pipe(ends), 0);
    for (int stream = 0; stream <= STDERR_FILENO; stream++)
        close(stream);
    Process *process = process_start(NULL, &error);
    int lowest_free[3] = {dup(ends[0]), dup(ends[0]), dup(ends[0])};
    ck_assert_int_eq(lowest_free[2], STDERR_FILENO);
    ck_assert_int_eq(ask(process, "nonsense", 120), CALL_ANSWERED);
    close(ends[1]);
    struct pollfd closed = {ends[0]};
    ck_assert_int_eq(poll(&closed, 1, 0), 1);
    process_free(process);
}
END_TEST

static bool give_up(void *waits, short events)
{
    (void)events;
    return ++*(int *)waits < 3;
}

START_TEST(a_message_that_stops_anywhere_blocks_nothing)
{
    int ends[2];
    char whole[256];
    Message message = message_request("any"), received;
    text_append(&message.bytes, "content");
    ck_assert(socketpair(AF_UNIX, SOCK_STREAM, 0, ends) == 0 && message_send(ends[0], &message));
    ssize_t length = read(ends[1], whole, sizeof whole);
    for (ssize_t sent = 0; sent <= length; sent++) {
        int waits = 0;
        ck_assert_int_eq(write(ends[0], whole, (size_t)sent), sent);
        ck_assert(message_receive_waiting(ends[1], &received, &(MessageWaiter){give_up, &waits}) ==
                  (sent == length));
        ck_assert_int_eq(waits, sent == length ? 0 : 3);
        message_free(&received);
    }
    message_free(&message);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, a_request_out_of_place_is_refused_and_the_worker_lives);
    tcase_add_test(tests, one_that_runs_alone_suspends_the_others_and_their_deadlines);
    tcase_add_loop_test(tests, a_stopped_worker_meets_the_deadline, 0, 2);
    tcase_add_test(tests, a_message_that_stops_anywhere_blocks_nothing);
    tcase_add_loop_test(tests, a_host_may_ignore_or_reap_its_children, 0, 2);
    tcase_add_test(tests, it_keeps_none_of_the_hosts_descriptors_and_takes_no_standard_stream);
    tcase_add_test(tests, it_outlives_the_thread_that_started_it);
}
