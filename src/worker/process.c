#include "worker/process.h"

#include "base/clock.h"
#include "device/drivers.h"
#include "worker/executable.h"

#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <spawn.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/queue.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

enum { SLICE_MILLISECONDS = 10, EXIT_MILLISECONDS = 2000, MOST_OUTPUT_BYTES = 1 << 16 };
enum { MOST_STOPPED_SECONDS = 5, STATUS_UNKNOWN = -1 };
enum { PARENT, CHILD };

// The descriptors that a worker has besides its standard streams.
enum { LIFELINE_DESCRIPTOR = 3, EXECUTABLE_DESCRIPTOR = 4 };
#define EXECUTABLE_PATH "/proc/self/fd/4"

struct Process {
    pid_t pid;  // also its group's; 0 once it is reaped
    int status; // waitpid's, or STATUS_UNKNOWN
    int socket, output, lifeline;
    atomic_bool suspended;
    LIST_ENTRY(Process) link;
};

static pthread_mutex_t living_mutex = PTHREAD_MUTEX_INITIALIZER;
static LIST_HEAD(, Process) living;
static const Process *running_alone;

// A host program may reap the worker, or ignore SIGCHLD, and the number may then be another's.
static void signal_group(const Process *process, int number)
{
    if (waitid(P_PID, (id_t)process->pid, &(siginfo_t){0}, WEXITED | WNOHANG | WNOWAIT) == 0)
        kill(-process->pid, number);
}

static void update_suspension(Process *process)
{
    bool suspend = running_alone && running_alone != process;
    if (atomic_exchange(&process->suspended, suspend) != suspend)
        signal_group(process, suspend ? SIGSTOP : SIGCONT);
}

void process_run_alone(const Process *process)
{
    pthread_mutex_lock(&living_mutex);
    running_alone = process;
    for (Process *other = LIST_FIRST(&living); other; other = LIST_NEXT(other, link))
        update_suspension(other);
    pthread_mutex_unlock(&living_mutex);
}

// In a session of its own, the terminal's signals don't reach it and it can't reach the terminal.
// Slurm and systemd signal every process of a job, and a worker that died of that would be taken
// for a kernel's crash.
static void describe_start(posix_spawnattr_t *attributes)
{
    sigset_t endings, all;
    sigemptyset(&endings);
    sigaddset(&endings, SIGHUP);
    sigaddset(&endings, SIGINT);
    sigaddset(&endings, SIGTERM);
    sigfillset(&all);
    posix_spawnattr_init(attributes);
    posix_spawnattr_setsigmask(attributes, &endings);
    posix_spawnattr_setsigdefault(attributes, &all);
    posix_spawnattr_setflags(attributes,
                             POSIX_SPAWN_SETSID | POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF);
}

// Returns 0, or the cause as an errno.
static int spawn(pid_t *pid, int executable, const char *library, int socket, int output,
                 int lifeline)
{
    posix_spawnattr_t attributes;
    describe_start(&attributes);
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, socket, STDIN_FILENO);
    posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO);
    posix_spawn_file_actions_adddup2(&actions, output, STDERR_FILENO);
    posix_spawn_file_actions_adddup2(&actions, lifeline, LIFELINE_DESCRIPTOR);
    posix_spawn_file_actions_adddup2(&actions, executable, EXECUTABLE_DESCRIPTOR);
    // It must not keep a host program's pipes, sockets and locks open.
    posix_spawn_file_actions_addclosefrom_np(&actions, EXECUTABLE_DESCRIPTOR + 1);
    SCOPED_STRINGS Strings environment = drivers_environment(library);
    vector_push(&environment, NULL);
    char name[] = "tunescope-worker", *arguments[] = {name, (char *)worker_build_stamp, NULL};
    int cause =
        posix_spawn(pid, EXECUTABLE_PATH, &actions, &attributes, arguments, environment.items);
    posix_spawn_file_actions_destroy(&actions);
    posix_spawnattr_destroy(&attributes);
    return cause;
}

// Has the kernel kill the worker's group when the pipe's other end closes, as it does however the
// parent dies. That works on a spinning or suspended worker, and unlike PR_SET_PDEATHSIG it doesn't
// tie the worker to the thread that started it.
static void arm_lifeline(int lifeline, pid_t pid)
{
    fcntl(lifeline, F_SETOWN, -pid);
    fcntl(lifeline, F_SETSIG, SIGKILL);
    fcntl(lifeline, F_SETFL, O_ASYNC);
}

static void close_all(int a, int b, int c)
{
    close(a);
    close(b);
    close(c);
}

static bool move_above_streams(int ends[2])
{
    ends[0] = descriptor_above_streams(ends[0]);
    ends[1] = descriptor_above_streams(ends[1]);
    return ends[0] >= 0 && ends[1] >= 0;
}

static Process *fail_to_start(Error *error)
{
    error->code = ERROR_DEVICE;
    error_prefix(error, "can't start a worker process");
    return NULL;
}

static Process *start_executable(int executable, const char *library, Error *error)
{
    if (executable < 0)
        return fail_to_start(error);
    int sockets[2] = {-1, -1}, output[2] = {-1, -1}, lifeline[2] = {-1, -1};
    pid_t pid = 0;
    bool connected = socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, sockets) == 0 &&
                     pipe2(output, O_CLOEXEC) == 0 && pipe2(lifeline, O_CLOEXEC) == 0 &&
                     move_above_streams(sockets) && move_above_streams(output) &&
                     move_above_streams(lifeline);
    int cause = connected ? spawn(&pid, executable, library, sockets[CHILD], output[1], lifeline[0])
                          : errno;
    if (!cause)
        arm_lifeline(lifeline[0], pid);
    close_all(sockets[CHILD], output[1], lifeline[0]);
    if (cause) {
        close_all(sockets[PARENT], output[0], lifeline[1]);
        error_set(error, ERROR_DEVICE, "%s", strerror(cause));
        return fail_to_start(error);
    }
    fcntl(output[0], F_SETFL, O_NONBLOCK);
    Process *process = xmalloc(sizeof *process);
    *process = (Process){.pid = pid,
                         .status = STATUS_UNKNOWN,
                         .socket = sockets[PARENT],
                         .output = output[0],
                         .lifeline = lifeline[1]};
    pthread_mutex_lock(&living_mutex);
    LIST_INSERT_HEAD(&living, process, link);
    update_suspension(process);
    pthread_mutex_unlock(&living_mutex);
    return process;
}

Process *process_start(const char *library, Error *error)
{
    return start_executable(worker_executable(error), library, error);
}

Process *process_start_program(const char *name, const char *library, Error *error)
{
    SCOPED char *path = worker_file_beside(name, error);
    int opened = path ? open(path, O_RDONLY | O_CLOEXEC) : -1;
    int executable = opened < 0 ? -1 : fcntl(opened, F_DUPFD_CLOEXEC, WORKER_LOWEST_DESCRIPTOR);
    if (path && executable < 0)
        error_errno(error, "can't run %s", path);
    Process *process = start_executable(executable, library, error);
    if (opened >= 0)
        close(opened);
    if (executable >= 0)
        close(executable);
    return process;
}

void process_send(Process *process, const Message *request)
{
    if (!message_send(process->socket, request))
        shutdown(process->socket, SHUT_RDWR);
}

// One read takes all that a pipe holds. Returns false at the pipe's end.
static bool read_output(Process *process, Text *output)
{
    char block[MOST_OUTPUT_BYTES + 1];
    ssize_t length = read(process->output, block, sizeof block - 1);
    if (length > 0 && output->length < MOST_OUTPUT_BYTES) {
        block[length] = '\0';
        text_append(output, block);
    }
    return length != 0;
}

// One request and its answer, which share a deadline.
typedef struct {
    Process *process;
    double seconds;
    const Wait *wait;
    Text *output;
    Error *error;
    double used, stopped; // seconds so far, and the latest of them in which it was stopped
    CallStatus failure;   // if the call fails
} ProcessCall;

static bool is_stopped(const Process *process)
{
    siginfo_t state = {0};
    return waitid(P_PID, (id_t)process->pid, &state, WSTOPPED | WNOHANG | WNOWAIT) == 0 &&
           state.si_pid;
}

// Time is counted in slices, leaving out those in which the worker, or this program, was suspended.
// A worker that somebody else has stopped gets a deadline of its own, since its kernel isn't slow.
static bool await_socket(void *context, short events)
{
    ProcessCall *call = context;
    Process *process = call->process;
    struct pollfd watched[] = {{process->socket, events, 0}, {process->output, POLLIN, 0}};
    for (double before = clock_now(); call->used < call->seconds;) {
        poll(watched, COUNT_OF(watched), SLICE_MILLISECONDS);
        if (!wait_continue(call->wait, call->error)) {
            call->failure = CALL_FAILED;
            return false;
        }
        if (watched[0].revents)
            return true;
        if (watched[1].revents && !read_output(process, call->output))
            watched[1].fd = -1;
        double now = clock_now(), slice = fmin(now - before, 10 * SLICE_MILLISECONDS * 1e-3);
        before = now;
        if (process->suspended)
            continue;
        call->stopped = is_stopped(process) ? call->stopped + slice : 0;
        call->used += call->stopped > 0 ? 0 : slice;
        if (call->stopped >= fmin(call->seconds, MOST_STOPPED_SECONDS))
            return false;
    }
    call->failure = CALL_TIMED_OUT;
    return error_set(call->error, ERROR_DEVICE, "didn't finish within %.3g s", call->seconds);
}

static CallStatus describe_death(const ProcessCall *call, Error *error)
{
    int status = call->process->status;
    if (call->stopped > 0)
        error_set(error, ERROR_DEVICE,
                  "was stopped from outside for %.0f s, and killed (signal %d)", call->stopped,
                  SIGKILL);
    else if (status == STATUS_UNKNOWN)
        error_set(error, ERROR_DEVICE,
                  "crashed: the cause is unknown, since this program ignores SIGCHLD or reaps all "
                  "its children");
    else if (WIFSIGNALED(status))
        error_set(error, ERROR_DEVICE, "crashed: %s (signal %d)", strsignal(WTERMSIG(status)),
                  WTERMSIG(status));
    else
        error_set(error, ERROR_DEVICE, "crashed: the worker exited with status %d",
                  WEXITSTATUS(status));
    bool killed = status == STATUS_UNKNOWN || (WIFSIGNALED(status) && WTERMSIG(status) == SIGKILL);
    return killed ? CALL_KILLED : CALL_CRASHED;
}

CallStatus process_call(Process *process, const Message *request, double seconds, const Wait *wait,
                        Message *answer, Text *output, Error *error)
{
    ProcessCall call = {process, seconds, wait, output, error, .failure = CALL_CRASHED};
    MessageWaiter waiter = {await_socket, &call};
    bool answered = (!request || message_send_waiting(process->socket, request, &waiter)) &&
                    await_socket(&call, POLLIN) &&
                    message_receive_waiting(process->socket, answer, &waiter);
    if (!answered)
        process_kill(process);
    if (!answered && call.failure == CALL_CRASHED)
        call.failure = describe_death(&call, error);
    read_output(process, output);
    return answered ? CALL_ANSWERED : call.failure;
}

bool process_has_died(const Process *process)
{
    return poll(&(struct pollfd){process->socket, POLLIN, 0}, 1, 0) > 0;
}

void process_kill(Process *process)
{
    if (!process->pid)
        return;
    pthread_mutex_lock(&living_mutex);
    LIST_REMOVE(process, link);
    pthread_mutex_unlock(&living_mutex);
    signal_group(process, SIGKILL);
    while (waitpid(process->pid, &process->status, 0) < 0 && errno == EINTR)
        continue;
    process->pid = 0;
}

void process_free(Process *process)
{
    if (!process)
        return;
    // A worker ends when its requests do, and its output closes last.
    struct pollfd ended = {process->output, 0, 0};
    shutdown(process->socket, SHUT_WR);
    if (process->pid)
        poll(&ended, 1, EXIT_MILLISECONDS);
    process_kill(process);
    close_all(process->socket, process->output, process->lifeline);
    free(process);
}
