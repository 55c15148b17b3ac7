#include "base/child.h"

#include "base/file.h"

#include <errno.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

bool child_read_output(int descriptor, Text *output, Error *error)
{
    char block[1 << 16];
    ssize_t length;
    for (off_t at = 0; (length = pread(descriptor, block, sizeof block, at)) > 0; at += length)
        text_append_bytes(output, block, (size_t)length);
    return length == 0 || error_errno(error, "can't read the output");
}

// Returns an error number, or 0.
static int spawn(const Strings *words, int input, int output, bool detached, pid_t *child)
{
    SCOPED char **arguments = xcalloc(words->count + 1, sizeof *arguments);
    memcpy(arguments, words->items, words->count * sizeof *arguments);
    posix_spawn_file_actions_t actions;
    posix_spawnattr_t attributes;
    sigset_t ours, none;
    sigemptyset(&none);
    sigemptyset(&ours);
    sigaddset(&ours, SIGPIPE);
    sigaddset(&ours, SIGXFSZ);
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigdefault(&attributes, &ours);
    posix_spawnattr_setsigmask(&attributes, &none);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGDEF | POSIX_SPAWN_SETSIGMASK |
                                              (detached ? POSIX_SPAWN_SETSID : 0));
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, input, STDIN_FILENO);
    if (output >= 0)
        posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO);
    if (detached)
        posix_spawn_file_actions_adddup2(&actions, output, STDERR_FILENO);
    int failure = posix_spawnp(child, arguments[0], &actions, &attributes, arguments, environ);
    posix_spawn_file_actions_destroy(&actions);
    posix_spawnattr_destroy(&attributes);
    return failure;
}

static bool is_too_long(int output)
{
    struct stat status;
    return output >= 0 && fstat(output, &status) == 0 &&
           (size_t)status.st_size > CHILD_MOST_OUTPUT_MIB * MEBIBYTE;
}

static int await(const char *name, pid_t child, int output, ChildWatch watch, Error *error)
{
    int status = 0;
    bool too_long = false;
    while (waitpid(child, &status, WNOHANG) == 0)
        if (!watch.meanwhile(watch.context) || (too_long |= is_too_long(output)))
            kill(watch.detached ? -child : child, SIGKILL);
    if (WIFEXITED(status))
        return WEXITSTATUS(status);
    if (too_long)
        error_set(error, ERROR_INPUT, "%s wrote more than %d MiB", name, CHILD_MOST_OUTPUT_MIB);
    // Its reader has seen enough.
    else if (WTERMSIG(status) == SIGPIPE && output < 0)
        return 0;
    else
        error_set(error, ERROR_IO, "%s was stopped before it ended", name);
    return -1;
}

// Files in memory serve in place of pipes, so that neither side ever waits for the other.
int child_run(const Strings *words, const Text *input, Text *output, ChildWatch watch, Error *error)
{
    int from = memfd_create("input", MFD_CLOEXEC);
    int to = output ? memfd_create("output", MFD_CLOEXEC) : -1, status = -1;
    pid_t child;
    if (!output)
        fflush(stdout);
    if (pwrite(from, text_view(input), input->length, 0) != (ssize_t)input->length ||
        (output && to < 0) || (errno = spawn(words, from, to, watch.detached, &child)))
        error_errno(error, "can't run %s", words->items[0]);
    else
        status = await(words->items[0], child, to, watch, error);
    if (status >= 0 && output && !child_read_output(to, output, error))
        status = -1;
    close(from);
    close(to);
    return status;
}
