#include "tune/run/schedule.h"

#include "tune/winner/winner.h"

#include <math.h>

// Gains shrink as trials add up, so an item's share grows more slowly than its time.
#define WEIGHT_EXPONENT 0.7
// A thread stays with its item, whose buffers its worker holds, unless another is well behind.
#define SAME_ITEM_FACTOR 0.85
#define LARGEST_FINALS_SHARE 0.25
// A finalist is built again on another worker, but most drivers keep what they have compiled.
#define REBUILD_SHARE 0.5

enum {
    USUAL_FINALISTS = 4,
    // Failures before anything has passed; a timeout counts as several, since it costs so much.
    SCORE_OF_TIMEOUT = 6,
    SCORE_FOR_LAST_RESORT = 12,
    SCORE_TO_END_ITEM = 24,
    SCORE_TO_END_RUN = 72,
};

double schedule_weight(const TuneItem *item)
{
    double time_us =
        (double)item->names.count * fmax(item->info.repeats, 1) * search_best_us(&item->search);
    return time_us > 0 ? pow(time_us, WEIGHT_EXPONENT) : 1;
}

double schedule_trials_left(const TuneRun *run, const TuneItem *item)
{
    int64_t most = run->request->most_trials;
    double left = most > 0 ? (double)(most - item->begun) : INFINITY, unvisited = 0;
    if (run->request->strategy != STRATEGY_EXHAUSTIVE)
        return left;
    vector_each (search, &item->search.kernels)
        if (!(*search)->held_back)
            unvisited += (double)((*search)->walk.size - (*search)->walk.visited);
    return fmin(left, unvisited);
}

static bool has_tried_every_kernel(const TuneItem *item)
{
    vector_each (search, &item->search.kernels)
        if (!(*search)->held_back && !(*search)->exhausted && (*search)->tried.count == 0)
            return false;
    return true;
}

static bool has_trials_left(const TuneRun *run, const TuneItem *item)
{
    return run->request->most_trials == 0 || item->begun < run->request->most_trials;
}

static bool search_is_over(const TuneRun *run, const TuneItem *item)
{
    bool given_up = !item_has_passed(item) && item->failure_score >= SCORE_TO_END_ITEM &&
                    has_tried_every_kernel(item);
    bool exhausted = search_exhausted(&item->search) && item->returned.count == 0;
    return given_up || exhausted || !has_trials_left(run, item);
}

// Kernels that opt out of tuning take part only while no other has run.
static void review_last_resorts(TuneItem *item)
{
    bool others_ran = false, others_left = false;
    vector_each (space, &item->info.spaces) {
        if (!space->last_resort) {
            others_ran |= item_search_of(item, space)->best_us > 0;
            others_left |= !item_search_of(item, space)->exhausted;
        }
    }
    bool others_fail = others_left ? item->failure_score >= SCORE_FOR_LAST_RESORT : !item->pending;
    vector_each (space, &item->info.spaces)
        if (space->last_resort && (others_ran || others_fail))
            item_search_of(item, space)->held_back = others_ran;
}

void schedule_fail_item(TuneItem *item)
{
    if (item->finished.count == 0) {
        item_close(item, ITEM_FAILED, "no configuration meets the constraints");
        return;
    }
    const FinishedTrial *first = &item->finished.items[0];
    item_close(item, ITEM_FAILED, "every trial failed (%zu of them), as %s did: %s%s",
               item->finished.count, first->config.kernel->name, first->reason,
               item->begun ? "" : "; these are the journal's, and --fresh tries them again");
}

// When nothing at all has passed, the fault lies with the device or the driver.
static void stop_if_all_fails(TuneRun *run, const TuneItem *failing)
{
    int64_t failure_score = 0;
    vector_each (item, &run->items) {
        if ((*item)->info.group != failing->info.group)
            continue;
        if (item_has_passed(*item) || (*item)->state == ITEM_DONE)
            return;
        failure_score += (*item)->failure_score;
    }
    if (failure_score < SCORE_TO_END_RUN)
        return;
    vector_each (item, &run->items)
        if ((*item)->info.group == failing->info.group && item_is_open(*item))
            item_close(*item, ITEM_FAILED, "stopped early; for %s, %s", failing->info.name,
                       failing->problem);
}

void schedule_count_trial(TuneRun *run, TuneItem *item, const TrialResult *result, double seconds)
{
    run->latest = item;
    run->trials++;
    run->trial_seconds += seconds;
    item->spent_seconds += seconds;
    if (result->status != TRIAL_OK)
        item->failure_score += result->status == TRIAL_TIMEOUT ? SCORE_OF_TIMEOUT : 1;
    else if (result->timing.median_us == search_best_us(&item->search))
        // A batch costs as much whatever is repeated in it, and lone finalists stay built.
        item->rerun_seconds =
            run->request->target->largest_batch > 1 ? seconds : result->timing_seconds;
}

void schedule_return_trial(TuneItem *item, const TuneConfig *config)
{
    item->begun--;
    vector_push(&item->returned, *config);
}

static double usual_trial_seconds(const TuneRun *run)
{
    return run->trials ? run->trial_seconds / (double)run->trials : 1;
}

void schedule_watch_clock(TuneRun *run)
{
    if (run->in_finals || run->budget_seconds == 0)
        return;
    // Finalists are built side by side, but timed one at a time.
    double trial_seconds = usual_trial_seconds(run), needed = trial_seconds;
    vector_each (each, &run->items) {
        const TuneItem *item = *each;
        if (item_is_open(item) && !item->had_final)
            needed += fmin((double)item->finished.count, USUAL_FINALISTS) *
                      (COMPARISON_ROUNDS * item->rerun_seconds +
                       REBUILD_SHARE * trial_seconds / (double)run->threads.count);
    }
    needed += USUAL_FINALISTS * REBUILD_SHARE * trial_seconds;
    run->in_finals =
        run_seconds_left(run) < fmin(needed, LARGEST_FINALS_SHARE * run->budget_seconds);
    // A thread that waits for another's last trial can run the final meanwhile.
    if (run->in_finals)
        pthread_cond_broadcast(&run->changed);
}

void schedule_extend(TuneRun *run, double budget_seconds)
{
    run->budget_seconds = budget_seconds;
    run->in_finals = false;
    vector_each (item, &run->items)
        (*item)->had_final = false;
}

// The most urgent first.
typedef enum {
    NEED_COVER,
    NEED_CHALLENGE,
    NEED_FINAL,
    NEED_TRIAL,
    NEED_WAIT,
    NEED_NOTHING
} WorkNeed;

typedef struct {
    TuneItem *item;
    WorkNeed need;
    double rank; // within its need; the lowest goes first
} ItemNeed;

static WorkNeed need_of(const TuneRun *run, TuneItem *item)
{
    review_last_resorts(item);
    bool over = search_is_over(run, item), passed = item_has_passed(item);
    if (item->computing_reference)
        return NEED_WAIT;
    if (passed && item->may_lack_untuned)
        item->may_lack_untuned =
            untuned_next(item, &(TuneConfig){0}, &(bool){has_trials_left(run, item)});
    if (passed ? item->may_lack_untuned : !over && !item->pending)
        return NEED_COVER;
    if (passed && !item->in_comparison && !item->timing_untuned) {
        if (!item->had_final && (run->in_finals || (over && !item->pending)))
            return NEED_FINAL;
        if (item->may_have_challenger &&
            (over || run->in_finals || item->begun >= item->next_challenge))
            return NEED_CHALLENGE;
    }
    if (!over)
        return NEED_TRIAL;
    return item->pending || item->in_comparison ? NEED_WAIT : NEED_NOTHING;
}

static double rank_of(const TuneRun *run, const TuneThread *thread, const TuneItem *item,
                      WorkNeed need)
{
    // An item that has no entry at all goes before one that has an old one.
    if (need == NEED_COVER)
        return (best_of_item(item) ? 2 : 0) + 1 / item_size(item);
    if (need != NEED_TRIAL)
        return -schedule_weight(item);
    if (!item_has_passed(item))
        return 1e9 + (double)item->pending;
    double trials = (double)(item->pending + item->resumed + 1);
    double spent = item->spent_seconds + trials * usual_trial_seconds(run);
    return spent / schedule_weight(item) * (item == thread->previous ? SAME_ITEM_FACTOR : 1);
}

static void conclude(TuneRun *run, TuneItem *item)
{
    item->state = ITEM_DONE;
    item->changed = true;
    if (!item_has_passed(item)) {
        schedule_fail_item(item);
        stop_if_all_fails(run, item);
    } else if (!best_of_item(item)) {
        item_close(item, ITEM_FAILED,
                   "nothing has passed since its entry failed, so the entry stays as it is");
    }
}

static ItemNeed most_urgent(TuneRun *run, const TuneThread *thread)
{
    ItemNeed urgent = {.need = NEED_NOTHING};
    vector_each (each, &run->items) {
        TuneItem *item = *each;
        if (item->info.group != thread->group || !item_is_open(item) ||
            thread->holds[item->position])
            continue;
        WorkNeed need = need_of(run, item);
        double rank = rank_of(run, thread, item, need);
        if (need == NEED_NOTHING)
            conclude(run, item);
        else if (need < urgent.need || (need == urgent.need && rank < urgent.rank))
            urgent = (ItemNeed){item, need, rank};
    }
    return urgent;
}

// The untuned choices go first, since no winner is stored before they are timed.
static WorkKind propose(const TuneRun *run, TuneItem *item, TuneConfig *config)
{
    bool as_trial = has_trials_left(run, item);
    Point point;
    if (untuned_next(item, config, &as_trial)) {
        point = tune_config_point(config);
        if (as_trial)
            kernel_search_begin(item_search_with(item, config), &point);
        return as_trial ? WORK_TRIAL : WORK_UNTUNED;
    }
    if (item->returned.count > 0) {
        *config = item->returned.items[--item->returned.count];
        return WORK_TRIAL;
    }
    const KernelSearch *search = search_propose(&item->search, &point);
    if (!search)
        return WORK_ASK_AGAIN;
    *config = kernel_space_config(target_find_space(&item->info, search->name), &point);
    return WORK_TRIAL;
}

// An exhaustive search also records a space, so it times every point with more care.
static Effort effort_for(const TuneRun *run, TuneItem *item, const TuneConfig *config)
{
    const BestConfig *best = best_of_variant(item, config->variant);
    bool may_give_up = !best->stale && !tune_config_equal(config, &best->config) &&
                       !tune_config_equal(config, &item->info.baseline);
    double best_us = may_give_up ? best->time_us : 0;
    if (run->request->strategy == STRATEGY_EXHAUSTIVE)
        return (Effort){.samples = 9, .seconds = 0.01, .give_up_us = 2 * best_us};
    return (Effort){.samples = 5, .seconds = 0.004, .give_up_us = 1.3 * best_us};
}

Work schedule_next(TuneRun *run, const TuneThread *thread)
{
    ItemNeed next = most_urgent(run, thread);
    TuneItem *item = next.item;
    Work work = {.kind = WORK_ASK_AGAIN, .item = item, .effort = COMPARISON_EFFORT};
    // Concluding one item may have closed the others.
    if (item && !item_is_open(item))
        return work;
    if (next.need == NEED_NOTHING) {
        work.kind = WORK_NONE;
    } else if (next.need == NEED_WAIT) {
        work.kind = WORK_WAIT;
    } else if (!item->reference && run->request->target->new_reference) {
        work.kind = WORK_REFERENCE;
    } else if (next.need == NEED_FINAL) {
        item->had_final = true;
        if (finalists_pick(item, &work.comparison))
            work.kind = WORK_COMPARISON;
    } else if (next.need == NEED_CHALLENGE) {
        item->may_have_challenger = finalists_pick_challenge(item, &work.comparison);
        if (item->may_have_challenger) {
            work.kind = WORK_COMPARISON;
            item->next_challenge = item->begun + run->request->target->trials_per_challenge;
        }
    } else {
        work.kind = propose(run, item, &work.config);
        if (work.kind != WORK_ASK_AGAIN)
            work.effort = effort_for(run, item, &work.config);
    }
    return work;
}
