#include "ui/progress_bar.h"

#include "base/clock.h"
#include "ui/text/display.h"
#include "ui/text/render.h"

#include <math.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

enum { BAR_CELLS = 20, USUAL_COLUMNS = 80 };

// A quick job shows nothing, and a log isn't flooded.
static const double quiet_start_seconds = 0.3, log_step_seconds = 5;

static char *describe(const Progress *progress)
{
    Text line = {0};
    if (progress->fraction >= 0) {
        double done = fmin(progress->fraction, 1);
        text_append(&line, "[");
        for (int cell = 0; cell < BAR_CELLS; cell++)
            text_append(&line, cell < lround(done * BAR_CELLS) ? "#" : ".");
        text_printf(&line, "] %3.0f%%  ", 100 * done);
    }
    if (progress->seconds_left >= 0)
        text_printf(&line, "%s left  ", render_clock(progress->seconds_left));
    display_escape(progress->label, false, &line);
    return text_take(&line);
}

static bool can_redraw(void)
{
    const char *type = getenv("TERM");
    return isatty(STDERR_FILENO) && type && strcmp(type, "dumb") != 0;
}

void progress_bar_draw(ProgressBar *bar, const Progress *progress)
{
    bool terminal = can_redraw();
    double now = clock_now();
    if (now - bar->started < (terminal ? quiet_start_seconds : 1) || !*progress->label ||
        now - bar->drawn < (terminal ? PROGRESS_STEP_MS / 2e3 : log_step_seconds))
        return;
    bar->drawn = now;
    SCOPED char *line = describe(progress);
    if (terminal) {
        struct winsize size = {0};
        ioctl(STDERR_FILENO, TIOCGWINSZ, &size);
        int width;
        line[display_fit(line, (size.ws_col ? size.ws_col : USUAL_COLUMNS) - 1, &width)] = '\0';
        bar->on_screen = true;
    }
    fprintf(stderr, terminal ? "\r%s\033[K" : "%s\n", line);
}

void progress_bar_clear(ProgressBar *bar)
{
    if (bar->on_screen)
        fputs("\r\033[K", stderr);
    bar->on_screen = false;
}
