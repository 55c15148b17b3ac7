// The worker process: it answers requests until its parent stops sending them.
#include "exec/worker.h"

#include "base/parallel.h"
#include "exec/serve/loaded_trial.h"
#include "exec/serve/served_graph.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

static const struct {
    const char *name;
    Handler *handle;
    bool needs_device;
} handlers[] = {
    {"list", session_list_devices, false},
    {"open", session_open, false},
    {"build", loaded_trial_build, true},
    {"load", loaded_trial_load, true},
    {"launch", loaded_trial_launch, true},
    {"check", loaded_trial_check, true},
    {"time", loaded_trial_time, true},
    {"graph buffer", served_graph_add_buffer, true},
    {"graph write", served_graph_write, true},
    {"graph read", served_graph_read, true},
    {"graph layer", served_graph_add_layer, true},
    {"graph infer", served_graph_infer, true},
    {"graph time", served_graph_time_layer, true},
};

static bool dispatch(Session *session, const Message *request, Message *answer, Error *error)
{
    const char *name = json_string(request->body, "handler");
    for (size_t i = 0; i < COUNT_OF(handlers); i++)
        if (strcmp(handlers[i].name, name) == 0 && handlers[i].needs_device == !!session->queue)
            return handlers[i].handle(session, request, answer, error);
    return error_set(error, ERROR_USAGE, "the worker can't serve '%s' now", name);
}

static bool serve_request(Session *session, int socket)
{
    Message request;
    if (!message_receive(socket, &request))
        return false;
    Message answer = message_new();
    Error error;
    if (!dispatch(session, &request, &answer, &error)) {
        json_add_string(answer.body, "error", error.message);
        cJSON_AddBoolToObject(answer.body, "faulted",
                              session->queue && !session_is_healthy(session));
    }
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
