// tunescope-worker: it answers requests until its parent stops sending them.
#include "base/number.h"
#include "worker/executable.h"
#include "worker/serve/requests.h"

#include <fcntl.h>
#include <sched.h>
#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

static bool serve_request(WorkerState *state, int socket)
{
    SCOPED_WITH(message_free) Message request = {.descriptor = -1};
    if (!message_receive(socket, &request))
        return false;
    SCOPED_WITH(message_free) Message answer = dispatch_answer(state, &request);
    // What the driver printed belongs to this request.
    fflush(stdout);
    return message_send(socket, &answer);
}

// The socket arrives as standard input, where the programs that a driver starts would inherit it.
static int take_socket(void)
{
    struct stat status;
    if (fstat(STDIN_FILENO, &status) != 0 || !S_ISSOCK(status.st_mode))
        return -1;
    int socket = fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
    return freopen("/dev/null", "r", stdin) ? socket : -1;
}

// One for each core, unless a variable of PoCL 3, or its later name, says otherwise.
static long count_pocl_threads(void)
{
    static const char *const names[] = {"POCL_MAX_PTHREAD_COUNT", "POCL_PTHREAD_MIN_THREADS",
                                        "POCL_CPU_MAX_CU_COUNT", "POCL_CPU_MIN_CU_COUNT"};
    long threads = sysconf(_SC_NPROCESSORS_ONLN);
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        const char *value = getenv(names[i]);
        threads = max_i64(threads, value ? strtol(value, NULL, 10) : 0);
    }
    return threads;
}

// Left to Linux, two of PoCL's threads often share a core, which doubles a time at random. But PoCL
// pins thread N to core N, and aborts if there is no such core or it isn't ours.
static void choose_pocl_affinity(void)
{
    cpu_set_t cores;
    bool can_pin = sched_getaffinity(0, sizeof cores, &cores) == 0;
    for (long core = count_pocl_threads(); can_pin && core--;)
        can_pin = core < CPU_SETSIZE && CPU_ISSET(core, &cores);
    setenv("POCL_AFFINITY", can_pin ? "1" : "0", !can_pin);
}

int main(int argc, char **argv)
{
    int socket = argc == 2 && strcmp(argv[1], worker_build_stamp) == 0 ? take_socket() : -1;
    if (socket < 0) {
        fprintf(stderr, "This is the worker of %s, and only that starts it.\n", worker_build_stamp);
        return 2;
    }
    // Otherwise it is listed by a descriptor's number, and each crashing kernel leaves a core file.
    prctl(PR_SET_NAME, "tunescope");
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    choose_pocl_affinity();
    WorkerState state = {0};
    while (serve_request(&state, socket))
        continue;
    dispatch_end(&state);
    return 0;
}
