#include "tune/run/schedule.h"

#include "tune/run/best.h"
#include "tune/run/untuned.h"

#include <math.h>

// Gains shrink as trials add up, so a layer's share grows more slowly than its time.
#define WEIGHT_EXPONENT 0.7
// A hand stays with its layer, whose buffers its worker holds, unless another is well behind.
#define LOYALTY 0.85
#define LARGEST_FINALS_SHARE 0.25
// A finalist is built again on another worker, but most drivers keep what they have compiled.
#define REBUILD_SHARE 0.5

enum {
    USUAL_FINALISTS = 4,
    // Failures before anything has passed; a timeout counts as several, since it costs so much.
    STRIKES_PER_TIMEOUT = 6,
    STRIKES_FOR_LAST_RESORT = 12,
    STRIKES_FOR_LAYER = 24,
    STRIKES_FOR_RUN = 72,
};

double schedule_weight(const Subject *subject)
{
    double time_us = (double)subject->names.count * search_best_us(&subject->search);
    return time_us > 0 ? pow(time_us, WEIGHT_EXPONENT) : 1;
}

double schedule_trials_left(const Run *run, const Subject *subject)
{
    int64_t most = run->request->most_trials;
    double left = most > 0 ? (double)(most - subject->begun) : INFINITY, unvisited = 0;
    if (run->request->strategy != STRATEGY_EXHAUSTIVE)
        return left;
    vector_each (arm, &subject->search.arms)
        if (!(*arm)->held_back)
            unvisited += (double)((*arm)->walk.size - (*arm)->walk.visited);
    return fmin(left, unvisited);
}

static bool has_tried_every_kernel(const Subject *subject)
{
    vector_each (arm, &subject->search.arms)
        if (!(*arm)->held_back && !(*arm)->exhausted && (*arm)->observations.count == 0)
            return false;
    return true;
}

static bool has_trials_left(const Run *run, const Subject *subject)
{
    return run->request->most_trials == 0 || subject->begun < run->request->most_trials;
}

static bool search_is_over(const Run *run, const Subject *subject)
{
    bool given_up = !subject_has_passed(subject) && subject->strikes >= STRIKES_FOR_LAYER &&
                    has_tried_every_kernel(subject);
    bool exhausted = search_exhausted(&subject->search) && subject->returned.count == 0;
    return given_up || exhausted || !has_trials_left(run, subject);
}

// Kernels that opt out of tuning take part only while no other has run.
static void admit_last_resorts(Subject *subject)
{
    bool others_ran = false, others_left = false;
    vector_each (entrant, &subject->entrants) {
        if (!(*entrant)->last_resort) {
            others_ran |= (*entrant)->arm->best_us > 0;
            others_left |= !(*entrant)->arm->exhausted;
        }
    }
    bool hopeless = others_left ? subject->strikes >= STRIKES_FOR_LAST_RESORT : !subject->pending;
    vector_each (entrant, &subject->entrants)
        if ((*entrant)->last_resort && (others_ran || hopeless))
            (*entrant)->arm->held_back = others_ran;
}

void schedule_fail_subject(Subject *subject)
{
    if (subject->attempts.count == 0) {
        subject_close(subject, ITEM_FAILED, "no configuration meets the constraints");
        return;
    }
    const Attempt *first = &subject->attempts.items[0];
    subject_close(subject, ITEM_FAILED, "every trial failed (%zu of them), as %s did: %s%s",
                  subject->attempts.count, first->candidate.kernel->name, first->reason,
                  subject->begun ? "" : "; these are the journal's, and --fresh tries them again");
}

// When nothing at all has passed, the fault lies with the device or the driver.
static void stop_if_all_fails(Run *run, const Subject *failing)
{
    int64_t strikes = 0;
    vector_each (subject, &run->subjects) {
        if ((*subject)->site != failing->site)
            continue;
        if (subject_has_passed(*subject) || (*subject)->state == ITEM_DONE)
            return;
        strikes += (*subject)->strikes;
    }
    if (strikes < STRIKES_FOR_RUN)
        return;
    vector_each (subject, &run->subjects)
        if ((*subject)->site == failing->site && subject_is_open(*subject))
            subject_close(*subject, ITEM_FAILED, "stopped early; for %s, %s", failing->layer->name,
                          failing->problem);
}

void schedule_count_trial(Run *run, Subject *subject, const TrialResult *result, double seconds)
{
    run->latest = subject;
    run->trials++;
    run->trial_seconds += seconds;
    subject->spent_seconds += seconds;
    if (result->status != TRIAL_OK)
        subject->strikes += result->status == TRIAL_TIMEOUT ? STRIKES_PER_TIMEOUT : 1;
    else if (result->timing.median_us == search_best_us(&subject->search))
        subject->rerun_seconds = result->timing_seconds;
}

void schedule_return_trial(Subject *subject, const Candidate *candidate)
{
    subject->begun--;
    vector_push(&subject->returned, *candidate);
}

static double usual_trial_seconds(const Run *run)
{
    return run->trials ? run->trial_seconds / (double)run->trials : 1;
}

void schedule_watch_clock(Run *run)
{
    if (run->in_finals || run->budget_seconds == 0)
        return;
    // Finalists are built side by side, but timed one at a time.
    double trial_seconds = usual_trial_seconds(run), needed = trial_seconds;
    vector_each (each, &run->subjects) {
        const Subject *subject = *each;
        if (subject_is_open(subject) && !subject->had_final)
            needed += fmin((double)subject->attempts.count, USUAL_FINALISTS) *
                      (CONTEST_ROUNDS * subject->rerun_seconds +
                       REBUILD_SHARE * trial_seconds / (double)run->hand_count);
    }
    needed += USUAL_FINALISTS * REBUILD_SHARE * trial_seconds;
    run->in_finals =
        run_seconds_left(run) < fmin(needed, LARGEST_FINALS_SHARE * run->budget_seconds);
    // A hand that waits for another's last trial can hold the final meanwhile.
    if (run->in_finals)
        pthread_cond_broadcast(&run->changed);
}

void schedule_extend(Run *run, double budget_seconds)
{
    run->budget_seconds = budget_seconds;
    run->in_finals = false;
    vector_each (subject, &run->subjects)
        (*subject)->had_final = false;
}

// The most urgent first.
typedef enum { NEED_COVER, NEED_DUEL, NEED_FINAL, NEED_TRIAL, NEED_WAIT, NEED_NOTHING } Need;

typedef struct {
    Subject *subject;
    Need need;
    double rank; // within its need; the lowest goes first
} Claim;

static Need need_of(const Run *run, Subject *subject)
{
    admit_last_resorts(subject);
    bool over = search_is_over(run, subject), passed = subject_has_passed(subject);
    if (subject->computing_reference)
        return NEED_WAIT;
    if (passed && subject->may_lack_untuned)
        subject->may_lack_untuned =
            untuned_next(subject, &(Candidate){0}, &(bool){has_trials_left(run, subject)});
    if (passed ? subject->may_lack_untuned : !over && !subject->pending)
        return NEED_COVER;
    if (passed && !subject->in_contest && !subject->comparing) {
        if (!subject->had_final && (run->in_finals || (over && !subject->pending)))
            return NEED_FINAL;
        if (subject->may_have_challenger)
            return NEED_DUEL;
    }
    if (!over)
        return NEED_TRIAL;
    return subject->pending || subject->in_contest ? NEED_WAIT : NEED_NOTHING;
}

static double rank_of(const Run *run, const Hand *hand, const Subject *subject, Need need)
{
    // A layer that has no entry at all goes before one that has an old one.
    if (need == NEED_COVER)
        return (standings_leader(subject) ? 2 : 0) + 1 / subject_size(subject);
    if (need != NEED_TRIAL)
        return -schedule_weight(subject);
    if (!subject_has_passed(subject))
        return 1e9 + (double)subject->pending;
    double trials = (double)(subject->pending + subject->resumed + 1);
    double spent = subject->spent_seconds + trials * usual_trial_seconds(run);
    return spent / schedule_weight(subject) * (subject == hand->previous ? LOYALTY : 1);
}

static void conclude(Run *run, Subject *subject)
{
    subject->state = ITEM_DONE;
    subject->changed = true;
    if (!subject_has_passed(subject)) {
        schedule_fail_subject(subject);
        stop_if_all_fails(run, subject);
    } else if (!standings_leader(subject)) {
        subject_close(subject, ITEM_FAILED,
                      "nothing has passed since its entry failed, so the entry stays as it is");
    }
}

static Claim strongest_claim(Run *run, const Hand *hand)
{
    Claim strongest = {.need = NEED_NOTHING};
    vector_each (each, &run->subjects) {
        Subject *subject = *each;
        if (subject->site != hand->site || !subject_is_open(subject))
            continue;
        Need need = need_of(run, subject);
        double rank = rank_of(run, hand, subject, need);
        if (need == NEED_NOTHING)
            conclude(run, subject);
        else if (need < strongest.need || (need == strongest.need && rank < strongest.rank))
            strongest = (Claim){subject, need, rank};
    }
    return strongest;
}

// The untuned choices go first, since no winner is stored before they are timed.
static WorkKind propose(const Run *run, Subject *subject, Candidate *candidate)
{
    bool as_trial = has_trials_left(run, subject);
    Point point;
    if (untuned_next(subject, candidate, &as_trial)) {
        point = candidate_point(candidate);
        if (as_trial)
            arm_begin(subject_arm(subject, candidate), &point);
        return as_trial ? WORK_TRIAL : WORK_COMPARISON;
    }
    if (subject->returned.count > 0) {
        *candidate = subject->returned.items[--subject->returned.count];
        return WORK_TRIAL;
    }
    const Arm *arm = search_propose(&subject->search, &point);
    if (!arm)
        return WORK_ASK_AGAIN;
    *candidate = entrant_candidate(subject_entrant(subject, arm->kernel), &point);
    return WORK_TRIAL;
}

// An exhaustive search also records a space, so it times every point with more care.
static Effort effort_for(const Run *run, Subject *subject, const Candidate *candidate)
{
    const Champion *champion = standings_champion(subject, candidate->layer);
    bool contends = !champion->stale && !candidate_equal(candidate, &champion->candidate) &&
                    !candidate_equal(candidate, &subject->baseline);
    double held_us = contends ? champion->time_us : 0;
    if (run->request->strategy == STRATEGY_EXHAUSTIVE)
        return (Effort){.samples = 9, .seconds = 0.01, .give_up_us = 2 * held_us};
    return (Effort){.samples = 5, .seconds = 0.004, .give_up_us = 1.3 * held_us};
}

Work schedule_next(Run *run, const Hand *hand)
{
    Claim claim = strongest_claim(run, hand);
    Subject *subject = claim.subject;
    Work work = {.kind = WORK_ASK_AGAIN, .subject = subject};
    // Concluding one layer may have closed the others.
    if (subject && !subject_is_open(subject))
        return work;
    if (claim.need == NEED_NOTHING) {
        work.kind = WORK_NONE;
    } else if (claim.need == NEED_WAIT) {
        work.kind = WORK_WAIT;
    } else if (!subject->reference) {
        work.kind = WORK_REFERENCE;
    } else if (claim.need == NEED_FINAL) {
        subject->had_final = true;
        if (standings_pick_final(subject, &work.contest))
            work.kind = WORK_CONTEST;
    } else if (claim.need == NEED_DUEL) {
        subject->may_have_challenger = standings_pick_duel(subject, &work.contest);
        if (subject->may_have_challenger)
            work.kind = WORK_CONTEST;
    } else {
        work.kind = propose(run, subject, &work.candidate);
        if (work.kind != WORK_ASK_AGAIN)
            work.effort = effort_for(run, subject, &work.candidate);
    }
    return work;
}
