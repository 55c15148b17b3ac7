// The explorer's main loop: one poll over the keys, the signals, the jobs and the cache's file.
#include "ui/front_ends.h"

#include "base/clock.h"
#include "command/capture/front.h"
#include "context/cache/recovery.h"
#include "ui/signals.h"
#include "ui/tui/explorer.h"
#include "ui/tui/terminal/terminal.h"
#include "ui/tui/widgets/prompt.h"

#include <errno.h>
#include <math.h>
#include <signal.h>
#include <stdio.h>
#include <unistd.h>

// Keys are answered at once, but progress is shown no more often than this.
#define FRAME_SECONDS 0.1

enum { POLL_KEYS, POLL_SIGNALS, POLL_WATCH, POLL_VIEW, POLL_OUTPUT, POLL_TIMES, POLL_JOBS };

typedef struct {
    Explorer *explorer;
    KeyDecoder input;
    double input_deadline; // for the rest of an escape sequence
    CacheWatch watch;
    int signals;
    int stopping_signal; // the one that ends the program, or 0
    char *exit_message;  // for standard error, once the terminal is restored
    bool urgent, stale;  // the screen must be shown now; in time
    double shown_at;
} MainLoop;

static void stop(MainLoop *loop, int number)
{
    if (loop->explorer->exiting && !loop->stopping_signal)
        return;
    if (!loop->stopping_signal)
        loop->exit_message = recovery_keep(loop->explorer->workspace->context);
    loop->stopping_signal = number;
    explorer_quit(loop->explorer);
}

static void take_signals(MainLoop *loop)
{
    for (int number; (number = signals_take()); loop->urgent = true) {
        if (number == SIGWINCH)
            terminal_repaint();
        else
            stop(loop, number);
    }
}

static void take_keys(MainLoop *loop, bool readable)
{
    SCOPED Keys keys = {0};
    if (readable) {
        char bytes[4096];
        ssize_t length = read(STDIN_FILENO, bytes, sizeof bytes);
        if (length > 0)
            input_decode(&loop->input, bytes, (size_t)length, &keys);
        else if (length == 0 || (errno != EINTR && errno != EAGAIN))
            stop(loop, SIGHUP);
        double timeout = input_timeout(&loop->input);
        loop->input_deadline = timeout < 0 ? INFINITY : clock_now() + timeout;
    } else if (clock_now() >= loop->input_deadline) {
        input_flush(&loop->input, &keys);
        loop->input_deadline = INFINITY;
    }
    loop->urgent |= keys_handle(loop->explorer, &keys);
}

// Returns whether the views have more to do.
static bool update_screen(MainLoop *loop)
{
    Explorer *explorer = loop->explorer;
    bool more = explorer_update(explorer);
    if (loop->urgent || (loop->stale && clock_now() >= loop->shown_at + FRAME_SECONDS)) {
        screen_show(explorer);
        loop->shown_at = clock_now();
        loop->urgent = loop->stale = false;
    }
    // Keys that wait are tried again at each frame, and so are outputs other than the latest.
    loop->stale |= more || explorer->typed_ahead.count || explorer->outputs.count > 1;
    return more;
}

static void wait_for_events(MainLoop *loop, bool busy)
{
    Explorer *explorer = loop->explorer;
    if (times_reader_serve(explorer))
        busy = loop->urgent = true;
    struct pollfd descriptors[POLL_JOBS + MAX_JOBS] = {
        [POLL_KEYS] = {explorer->exiting ? -1 : STDIN_FILENO, POLLIN},
        [POLL_SIGNALS] = {loop->signals, POLLIN},
        [POLL_WATCH] = {loop->watch.descriptor, POLLIN},
        [POLL_VIEW] = {explorer->views[explorer->current]->descriptor, POLLIN},
        [POLL_OUTPUT] = {output_descriptor(explorer), POLLIN},
        [POLL_TIMES] = {explorer->reader.task ? task_descriptor(explorer->reader.task) : -1,
                        POLLIN},
    };
    size_t jobs = dispatch_descriptors(explorer->workspace, descriptors + POLL_JOBS);
    double until =
        fmin(loop->input_deadline, loop->stale ? loop->shown_at + FRAME_SECONDS : INFINITY);
    int timeout = busy ? 0 : isinf(until) ? -1 : (int)ceil(fmax(until - clock_now(), 0) * 1000);
    poll(descriptors, POLL_JOBS + jobs, timeout);

    for (size_t i = 0; i < jobs; i++)
        loop->stale |= descriptors[POLL_JOBS + i].revents != 0;
    loop->urgent |= descriptors[POLL_VIEW].revents != 0;
    loop->urgent |= times_reader_serve(explorer);
    take_signals(loop);
    take_keys(loop, descriptors[POLL_KEYS].revents != 0);
    jobs = explorer->workspace->jobs.count;
    loop->urgent |= output_serve(explorer);
    runner_serve(explorer);
    loop->urgent |= explorer->workspace->jobs.count != jobs;
    loop->urgent |= keys_handle(explorer, &(Keys){0});
    loop->urgent |= cache_watch_serve(&loop->watch, explorer);
    size_t questions = explorer->questions.count;
    confirm_quit(explorer);
    loop->urgent |= explorer->questions.count != questions;
}

static void open_files(Explorer *explorer, const Strings *files)
{
    bool has_cache = false;
    SCOPED Text line = {0};
    vector_each (file, files) {
        text_append(&line, "try open ");
        append_word(&line, *file);
        text_append(&line, "\n");
        has_cache |= text_ends_with(*file, ".json");
    }
    const Context *context = explorer->workspace->context;
    if (!files->count && !context->layers.count && !context->openvino.selected)
        text_append(&line, "open example:resnet50\n");
    // Otherwise the first view that needs these would read them between two keys.
    text_printf(&line, "devices\n%s", has_cache ? "" : "cache open");
    runner_run(explorer, ORIGIN_START, "%s", text_view(&line));
}

static void offer_recovery(Explorer *explorer)
{
    static const Answer for_session[] = {
        {"r", "recover", "recover"},
        {"d", "discard", "recover --discard"},
        {0},
    };
    static const Answer for_cache[] = {
        {"r", "recover", "cache recover"},
        {"d", "discard", "cache recover --discard"},
        {0},
    };
    char *offer;
    if ((offer = recovery_offer(explorer->workspace->context, RECOVERY_SESSION)))
        explorer_ask(explorer, "Recover unsaved work?", offer, for_session);
    if ((offer = recovery_offer(explorer->workspace->context, RECOVERY_CACHE)))
        explorer_ask(explorer, "Recover unsaved edits?", offer, for_cache);
}

int tui_run(Workspace *workspace, const Strings *files)
{
    MainLoop loop = {.signals = signals_watch(), .input_deadline = INFINITY, .urgent = true};
    Error error;
    if (!terminal_open(&error)) {
        fprintf(stderr, "tunescope: %s\n", error.message);
        return STATUS_ERROR;
    }
    workspace->program_front->lend_terminal = terminal_lend;
    draw_start();
    prompt_start(workspace);
    loop.watch = cache_watch_new();
    Explorer *explorer = loop.explorer = explorer_new(workspace);
    open_files(explorer, files);
    offer_recovery(explorer);
    while (!explorer->exiting || workspace->jobs.count || explorer->outputs.count)
        wait_for_events(&loop, update_screen(&loop));

    prompt_close();
    terminal_close();
    SCOPED char *words = loop.exit_message ? display_escaped(loop.exit_message) : NULL;
    if (words)
        fprintf(stderr, "tunescope: %s\n", words);
    free(loop.exit_message);
    int status = loop.stopping_signal ? 128 + loop.stopping_signal : explorer->exit_status;
    explorer_free(explorer);
    cache_watch_free(&loop.watch);
    input_free(&loop.input);
    return status;
}
