// The part of standings.h that picks who meets in a contest.
#include "tune/run/best.h"

#include "tune/run/untuned.h"

// Finalists are at most this much slower than the fastest trial. A CPU shares its cores and caches
// with everything else, so its times swing more than one trial's spread shows.
#define LEAST_FINALIST_RANGE 1.04
#define CPU_FINALIST_RANGE 1.5
#define SPREADS_IN_RANGE 5

enum { FINALISTS = 3 };

// A candidate can only win by beating its variant's champion, who must therefore be there too.
static void enter_with_champion(Subject *subject, const Candidate *candidate, Contest *contest)
{
    if (contest->count + 2 > MOST_CONTESTANTS)
        return;
    contest_enter(contest, &standings_champion(subject, candidate->layer)->candidate);
    contest_enter(contest, candidate);
}

// The two whose ratio is the reported speed-up, which must compare times of one moment.
static void enter_leader_and_default(Subject *subject, Contest *contest)
{
    // There is no leader while an entry that was set by hand has yet to be timed.
    const Champion *leader = standings_leader(subject);
    if (leader)
        contest_enter(contest, &leader->candidate);
    const Attempt *baseline = standings_attempt(subject, &subject->baseline);
    if (baseline && baseline->status == TRIAL_OK)
        enter_with_champion(subject, &baseline->candidate, contest);
    untuned_enter(subject, leader, contest);
}

bool standings_pick_duel(Subject *subject, Contest *contest)
{
    const Attempt *challenger = NULL;
    vector_each (attempt, &subject->attempts) {
        const Champion *champion = standings_champion(subject, attempt->candidate.layer);
        if (attempt->status == TRIAL_OK && !attempt->confirmed && !attempt->resumed &&
            champion->defended && !candidate_equal(&champion->candidate, &attempt->candidate) &&
            (champion->stale || standings_clearly_beats(attempt, champion)) &&
            (!challenger || attempt->time_us < challenger->time_us))
            challenger = attempt;
    }
    if (!challenger)
        return false;
    enter_with_champion(subject, &challenger->candidate, contest);
    // A CPU's speed drifts, so their earlier times don't compare with the duel's.
    if (subject->device->type == DEVICE_CPU)
        enter_leader_and_default(subject, contest);
    return true;
}

bool standings_pick_final(Subject *subject, Contest *contest)
{
    const Attempt *fastest[FINALISTS];
    size_t count = standings_fastest(subject, fastest, FINALISTS);
    if (count == 0)
        return false;
    double range = subject->device->type == DEVICE_CPU ? CPU_FINALIST_RANGE : LEAST_FINALIST_RANGE;
    double slowest_us = range * fastest[0]->time_us + SPREADS_IN_RANGE * fastest[0]->spread_us;
    enter_leader_and_default(subject, contest);
    for (size_t i = 0; i < count && fastest[i]->time_us < slowest_us; i++)
        enter_with_champion(subject, &fastest[i]->candidate, contest);
    for (Champion *each = subject->champions; each < subject->champions + MAX_VARIANTS; each++)
        if (each->candidate.kernel && (each->stale || each->recorded_us < slowest_us))
            contest_enter(contest, &each->candidate);
    return true;
}
