// The worker process: it answers requests until its parent stops sending them.
#include "exec/worker.h"

#include "base/parallel.h"
#include "exec/serve/requests.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

static bool serve_request(Session *session, int socket)
{
    Message request;
    if (!message_receive(socket, &request))
        return false;
    Message answer = requests_answer(session, &request);
    // What the driver printed belongs to this request.
    fflush(stdout);
    bool ok = message_send(socket, &answer);
    message_free(&answer);
    message_free(&request);
    return ok;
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

int worker_main(int argc, char **argv)
{
    (void)argv;
    int socket = argc == 2 ? take_socket() : -1;
    if (socket < 0)
        return 2;
    // Otherwise it is listed as "exe", and each crashing kernel leaves a core file.
    prctl(PR_SET_NAME, program_invocation_short_name);
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    // Left to Linux, two of PoCL's threads often share a core, which doubles a time at random. PoCL
    // pins thread N to core N, so that helps only where every core is ours.
    if ((long)parallel_cores() == sysconf(_SC_NPROCESSORS_ONLN))
        setenv("POCL_AFFINITY", "1", false);
    Session session = {0};
    while (serve_request(&session, socket))
        continue;
    session_close(&session);
    return 0;
}
