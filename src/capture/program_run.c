#include "capture/program_run.h"

#include "base/file.h"
#include "capture/layer_files.h"
#include "device/drivers.h"
#include "worker/executable.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#define LAYER_NAME "libtunescope-layer.so"
#define LAYERS_VARIABLE "OPENCL_LAYERS"

// With their caches of binaries, these libraries would show us no source, or a new one each time.
static const char *const cache_switches[] = {"OPENCV_OPENCL_CACHE_ENABLE=0", "PYOPENCL_NO_CACHE=1"};
static const int passed_signals[] = {SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2, SIGALRM};
static volatile sig_atomic_t running;

static bool sets(const char *entry, const char *variable)
{
    size_t length = strcspn(variable, "=");
    return strncmp(entry, variable, length) == 0 && entry[length] == '=';
}

// The first layer is nearest to the driver, so ours sees what the others have changed.
static char *list_layers(const char *ours)
{
    const char *given = getenv(LAYERS_VARIABLE);
    SCOPED_STRINGS Strings others = strings_split(given ? given : "", ":");
    Text list = {0};
    text_printf(&list, LAYERS_VARIABLE "=%s", ours);
    vector_each (other, &others)
        if (**other && strcmp(basename(*other), LAYER_NAME) != 0)
            text_printf(&list, ":%s", *other);
    return text_take(&list);
}

static Strings make_environment(const ProgramRequest *request, const char *layer)
{
    Strings environment = {0};
    vector_push(&environment, list_layers(layer));
    strings_printf(&environment, "%s=%s", request->variable, request->value);
    for (size_t i = 0; i < COUNT_OF(cache_switches); i++)
        strings_add(&environment, cache_switches[i]);
    size_t own_count = environment.count;
    for (char **entry = environ; *entry; entry++) {
        bool is_ours = sets(*entry, CAPTURE_VARIABLE) || sets(*entry, APPLY_VARIABLE);
        for (size_t i = 0; i < own_count; i++)
            is_ours |= sets(*entry, environment.items[i]);
        if (!is_ours)
            strings_add(&environment, *entry);
    }
    vector_push(&environment, NULL);
    return environment;
}

// The terminal sends its signals to the program itself, but for a hang-up to a session's leader.
static void pass_signal(int number, siginfo_t *origin, void *context)
{
    (void)context;
    int saved = errno;
    bool is_sent = origin->si_code <= 0 && origin->si_pid != running;
    if (running > 0 && (is_sent || (number == SIGHUP && getsid(0) == getpid())))
        kill(running, number);
    errno = saved;
}

// In the child of a process with threads, so it may only make system calls.
static _Noreturn void become_program(const ProgramRequest *request, char **words,
                                     char **environment, const sigset_t *mask, int report)
{
    for (int number = 1; number < NSIG; number++)
        signal(number, sigismember(request->ignored, number) == 1 ? SIG_IGN : SIG_DFL);
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    sigprocmask(SIG_SETMASK, mask, NULL);
    execvpe(words[0], words, environment);
    (void)!write(report, &errno, sizeof errno);
    _exit(127);
}

// Returns 0, or why it didn't start as an errno.
static int start_and_wait(const ProgramRequest *request, char **words, char **environment,
                          int *status)
{
    int report[2];
    if (pipe2(report, O_CLOEXEC) != 0)
        return errno;
    sigset_t all, mask;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &mask);
    struct sigaction previous[COUNT_OF(passed_signals)];
    const struct sigaction passing = {.sa_sigaction = pass_signal,
                                      .sa_flags = SA_SIGINFO | SA_RESTART};
    for (size_t i = 0; i < COUNT_OF(passed_signals); i++)
        sigaction(passed_signals[i], &passing, &previous[i]);
    pid_t child = running = fork();
    if (child == 0)
        become_program(request, words, environment, &mask, report[1]);
    int cause = child < 0 ? errno : 0;
    pthread_sigmask(SIG_SETMASK, &mask, NULL);
    close(report[1]);
    (void)!read(report[0], &cause, sizeof cause);
    close(report[0]);
    // Until it is reaped, its number can't be another process's.
    while (child > 0 && waitid(P_PID, (id_t)child, &(siginfo_t){0}, WEXITED | WNOWAIT) < 0 &&
           errno == EINTR)
        continue;
    running = 0;
    for (size_t i = 0; i < COUNT_OF(passed_signals); i++)
        sigaction(passed_signals[i], &previous[i], NULL);
    if (child > 0)
        waitpid(child, status, 0);
    return cause;
}

bool program_run(const ProgramRequest *request, ProgramEnding *ending, Error *error)
{
    SCOPED char *layer = worker_file_beside(LAYER_NAME, error);
    if (!layer)
        return false;
    if (strchr(layer, ':'))
        return error_set(error, ERROR_USAGE,
                         LAYERS_VARIABLE " can't name %s, which has a colon in its path", layer);
    SCOPED_STRINGS Strings environment = make_environment(request, layer),
                           words = strings_copy(request->words);
    vector_push(&words, NULL);
    int status = 0, cause = start_and_wait(request, words.items, environment.items, &status);
    if (cause)
        return error_set(error, ERROR_IO, "can't run %s: %s", words.items[0], strerror(cause));
    ending->signal = WIFSIGNALED(status) ? WTERMSIG(status) : 0;
    ending->status = ending->signal ? 128 + ending->signal : WEXITSTATUS(status);
    return true;
}

char *program_explain_unloaded_layer(void)
{
    const char *loader = drivers_open_loader(IGNORE_ERROR);
    SCOPED Text bytes = {0};
    bool ignores = loader && file_read(loader, 64 * MEBIBYTE, &bytes, IGNORE_ERROR) &&
                   !memmem(bytes.data, bytes.length, LAYERS_VARIABLE, strlen(LAYERS_VARIABLE));
    SCOPED char *cause =
        ignores ? xasprintf("the ICD loader, %s, ignores layers", loader)
                : xstrdup("either it made no OpenCL call, or it cleared its environment, or it has "
                          "an ICD loader that ignores layers");
    return xasprintf("the program never loaded our OpenCL layer: %s. ocl-icd 2.3 and later takes "
                     "layers (the package ocl-icd-libopencl1), and so does Khronos's loader since "
                     "2021; put the folder of its " DRIVERS_LOADER " first in LD_LIBRARY_PATH, or "
                     "the file in LD_PRELOAD",
                     cause);
}
