#include "tune/run/controls.h"

#include "base/clock.h"
#include "tune/run/best.h"
#include "tune/run/item_progress.h"
#include "tune/run/schedule.h"
#include "tune/run/threads.h"

#include <math.h>

typedef struct {
    TuneProgress *board;
    TuneProgress news; // of its layers, those without a name have changed only their progress
    size_t covered;    // layers with an entry
} Exchange;

static double own_trials(const Subject *subject)
{
    return (double)subject->attempts.count - (double)subject->resumed;
}

// By the budget, or by the trials that are left if those will end it sooner.
static double estimate_seconds_left(const Run *run)
{
    double trials_left = 0;
    vector_each (subject, &run->subjects)
        if (subject_is_open(*subject))
            trials_left += schedule_trials_left(run, *subject) + (double)(*subject)->pending;
    double by_trials =
        run->trials ? trials_left * run_seconds(run) / (double)run->trials : INFINITY;
    return fmin(run_seconds_left(run), by_trials);
}

static void estimate_layer(const Run *run, const Subject *subject, double share, double left,
                           ItemProgress *layer)
{
    double ahead = share * left * (double)run->hand_count;
    if (subject->state > ITEM_TUNING) {
        layer->fraction = 1;
        layer->seconds_left = 0;
    } else if (isinf(left)) {
        layer->fraction = layer->seconds_left = -1;
    } else {
        layer->fraction =
            own_trials(subject) > 0 ? subject->spent_seconds / (subject->spent_seconds + ahead) : 0;
        layer->seconds_left = share * left;
    }
}

static void gather_layers(Run *run, double left, Exchange *exchange)
{
    double weights = 0;
    vector_each (subject, &run->subjects)
        weights += subject_is_open(*subject) ? schedule_weight(*subject) : 0;
    vector_each (each, &run->subjects) {
        Subject *subject = *each;
        ItemProgress layer = subject->changed ? portrait_of(subject) : (ItemProgress){0};
        subject->changed = false;
        estimate_layer(run, subject, weights > 0 ? schedule_weight(subject) / weights : 0, left,
                       &layer);
        if (subject == run->latest)
            exchange->news.current = exchange->news.layers.count;
        vector_push(&exchange->news.layers, layer);
        exchange->covered += subject->state > ITEM_TUNING || standings_leader(subject);
        vector_each (note, &subject->notes)
            task_note(run->task, "%s", *note);
        strings_free(&subject->notes);
    }
}

static void gather_news(Run *run, Exchange *exchange)
{
    TuneProgress *news = &exchange->news;
    double left = run->ended ? 0 : estimate_seconds_left(run);
    gather_layers(run, left, exchange);
    news->phase = run->ended                                ? TUNING_PHASE_ENDED
                  : exchange->covered < run->subjects.count ? TUNING_PHASE_COVERING
                  : run->in_finals                          ? TUNING_PHASE_FINALS
                                                            : TUNING_PHASE_SEARCHING;
    news->seconds = run_seconds(run);
    news->seconds_left = isinf(left) ? -1 : left;
    news->fraction = isinf(left) ? -1 : news->seconds / (news->seconds + left);
    news->trials_per_second = (double)run->trials / news->seconds;
}

// On the owner's thread.
static void trade(void *context)
{
    Exchange *exchange = context;
    TuneProgress *board = exchange->board, *news = &exchange->news;
    for (size_t i = 0; i < news->layers.count; i++) {
        if (i == board->layers.count)
            vector_push(&board->layers, (ItemProgress){0});
        ItemProgress *shown = &board->layers.items[i], *fresh = &news->layers.items[i];
        fresh->skip = shown->skip;
        if (fresh->name) {
            board_layer_free(shown);
            *shown = *fresh;
        }
        shown->fraction = fresh->fraction;
        shown->seconds_left = fresh->seconds_left;
    }
    news->paused = board->paused && news->phase != TUNING_PHASE_ENDED;
    news->stop = board->stop;
    news->budget_seconds = board->budget_seconds;
    TuneProgress updated = *news;
    updated.layers = board->layers;
    *board = updated;
}

static void grant_wishes(Run *run, const TuneProgress *wishes)
{
    if (wishes->paused && run->paused_since == 0) {
        run->paused_since = clock_now();
    } else if (!wishes->paused && run->paused_since > 0) {
        run->paused_seconds += clock_now() - run->paused_since;
        run->paused_since = 0;
        pthread_cond_broadcast(&run->changed);
    }
    if (wishes->budget_seconds != run->budget_seconds)
        schedule_extend(run, wishes->budget_seconds);
    if (wishes->stop)
        run->stopping = run->stopped_by_user = true;
    for (size_t i = 0; i < run->subjects.count; i++) {
        Subject *subject = run->subjects.items[i];
        if (wishes->layers.items[i].skip && subject_is_open(subject)) {
            subject_close(subject, ITEM_SKIPPED, "skipped on request");
            crew_abort(run, subject);
        }
    }
}

static void report_progress(const Run *run, const Exchange *exchange, int64_t trials)
{
    const TuneProgress *news = &exchange->news;
    const char *doing = news->paused                         ? "paused"
                        : news->phase == TUNING_PHASE_FINALS ? "finals"
                                                             : "tuning";
    task_report(run->task, news->fraction, news->seconds_left, "%s %zu/%zu, %lld trial%s", doing,
                exchange->covered, run->subjects.count, (long long)trials, text_plural(trials));
}

void publish_exchange(Run *run, TuneProgress *board)
{
    Exchange exchange = {board};
    pthread_mutex_lock(&run->mutex);
    gather_news(run, &exchange);
    int64_t trials = run->trials;
    pthread_mutex_unlock(&run->mutex);

    task_call_owner(run->task, trade, &exchange);
    report_progress(run, &exchange, trials);

    pthread_mutex_lock(&run->mutex);
    if (!run->ended)
        grant_wishes(run, &exchange.news);
    pthread_mutex_unlock(&run->mutex);
    vector_free(&exchange.news.layers);
}
