#include "tune/run/best.h"

#include "tune/run/untuned.h"

#include <math.h>

#define LEAST_MARGIN 0.005
// An incumbent's record is left as it is unless its time is off by this factor.
#define TOLERATED_DRIFT 1.25

Champion *standings_champion(Subject *subject, const Layer *variant)
{
    return &subject->champions[variant - subject->variants->items];
}

static bool leads(const Champion *champion, const Champion *other)
{
    bool refused = champion->admission.when == ADMIT_NEVER;
    if (refused != (other->admission.when == ADMIT_NEVER))
        return !refused;
    return champion->recorded_us < other->recorded_us;
}

const Champion *standings_leader(const Subject *subject)
{
    const Champion *leader = NULL;
    for (const Champion *each = subject->champions; each < subject->champions + MAX_VARIANTS;
         each++)
        if (each->recorded_us > 0 && each->admission.when != ADMIT_ONCE_COMPARED &&
            (!leader || leads(each, leader)))
            leader = each;
    return leader;
}

Attempt *standings_attempt(const Subject *subject, const Candidate *candidate)
{
    vector_each (attempt, &subject->attempts)
        if (candidate_equal(&attempt->candidate, candidate))
            return attempt;
    return NULL;
}

size_t standings_fastest(const Subject *subject, const Attempt **fastest, size_t most)
{
    size_t count = 0;
    vector_each (attempt, &subject->attempts) {
        if (attempt->status != TRIAL_OK ||
            (count == most && attempt->time_us >= fastest[most - 1]->time_us))
            continue;
        size_t place = count < most ? count++ : most - 1;
        for (; place > 0 && fastest[place - 1]->time_us > attempt->time_us; place--)
            fastest[place] = fastest[place - 1];
        fastest[place] = attempt;
    }
    return count;
}

static void mark_for_writing(Champion *champion)
{
    champion->recorded_us = champion->time_us;
    champion->stale = false;
    champion->unsaved = true;
}

static void crown(Champion *champion, const Attempt *attempt)
{
    champion->candidate = attempt->candidate;
    champion->time_us = attempt->time_us;
    champion->spread_us = attempt->spread_us;
    champion->confirmed = attempt->confirmed;
    champion->incumbent = false;
    mark_for_writing(champion);
}

// Selection compares the variants' records, so their times must be of one age.
static void refresh_records(Subject *subject)
{
    bool rival = false;
    for (size_t i = 0; i < MAX_VARIANTS; i++)
        rival |= subject->champions[i].candidate.kernel && !subject->champions[i].incumbent;
    for (Champion *each = subject->champions; each < subject->champions + MAX_VARIANTS; each++) {
        if (!each->confirmed || each->time_us == each->recorded_us)
            continue;
        cJSON *compared = untuned_compared(subject, each);
        bool first_comparison = each->compared == 0 && cJSON_GetArraySize(compared) > 0;
        cJSON_Delete(compared);
        if (rival || each->stale || first_comparison ||
            fabs(log(each->time_us / each->recorded_us)) > log(TOLERATED_DRIFT))
            mark_for_writing(each);
    }
}

bool standings_clearly_beats(const Attempt *attempt, const Champion *champion)
{
    double noise = hypot(attempt->spread_us, champion->spread_us) / 2;
    return champion->time_us - attempt->time_us > fmax(noise, LEAST_MARGIN * champion->time_us);
}

static void depose(Subject *subject, Champion *champion, TrialStatus status, const char *reason)
{
    Candidate failed = champion->candidate;
    const Attempt *heir = NULL;
    vector_each (attempt, &subject->attempts)
        if (attempt->status == TRIAL_OK && attempt->candidate.layer == failed.layer &&
            (!heir || attempt->time_us < heir->time_us))
            heir = attempt;
    *champion = (Champion){.stored_us = champion->stored_us,
                           .has_entry = champion->has_entry,
                           .refusal = champion->refusal};
    champion->awaits_pass = champion->has_entry && status != TRIAL_WRONG;
    if (heir)
        crown(champion, heir);
    strings_printf(&subject->notes, "%s: the cache's choice, %s, failed: %s", subject->layer->name,
                   failed.kernel->name, reason);
}

static void inform_search(Subject *subject, const Attempt *attempt)
{
    const Entrant *entrant = subject_entrant(subject, attempt->candidate.kernel->name);
    Point point = candidate_point(&attempt->candidate);
    arm_observe(entrant->arm, &point, attempt->time_us);
    subject->changed = true;
}

static void note_pass(Subject *subject)
{
    for (size_t i = 0; i < MAX_VARIANTS; i++)
        subject->champions[i].awaits_pass = false;
}

void standings_add(Subject *subject, Attempt attempt)
{
    vector_push(&subject->attempts, attempt);
    subject->resumed += attempt.resumed;
    subject->may_have_challenger = subject->may_lack_untuned = true;
    inform_search(subject, &attempt);
    if (attempt.status == TRIAL_OK && !attempt.resumed)
        note_pass(subject);
    Champion *champion = standings_champion(subject, attempt.candidate.layer);
    bool holds = candidate_equal(&champion->candidate, &attempt.candidate);
    if (attempt.status != TRIAL_OK) {
        if (holds)
            depose(subject, champion, attempt.status, attempt.reason);
    } else if (holds) {
        champion->time_us = attempt.time_us;
        champion->spread_us = attempt.spread_us;
        if (champion->stale)
            mark_for_writing(champion);
    } else if (!champion->candidate.kernel ||
               (!champion->defended && standings_clearly_beats(&attempt, champion))) {
        crown(champion, &attempt);
    }
}

// Gives a trial or a comparison that had passed its outcome in a contest.
static void revise(Subject *subject, Attempt outcome)
{
    Attempt *trial = standings_attempt(subject, &outcome.candidate);
    Attempt *attempt = trial ? trial : untuned_comparison(subject, &outcome.candidate);
    if (!attempt || attempt->status != TRIAL_OK) {
        attempt_free(&outcome);
        return;
    }
    outcome.seconds = attempt->seconds;
    outcome.resumed = attempt->resumed;
    *attempt = outcome;
    if (trial)
        inform_search(subject, trial);
}

static void record_failure(Subject *subject, const Contestant *contestant)
{
    const TrialResult *failure = &contestant->failure;
    revise(subject, (Attempt){contestant->candidate, failure->status,
                              .reason = xstrdup(failure->reason), .log = xstrdup(failure->log)});
    Champion *champion = standings_champion(subject, contestant->candidate.layer);
    if (candidate_equal(&champion->candidate, &contestant->candidate))
        depose(subject, champion, failure->status, failure->reason);
}

static Attempt outcome_of(const Contest *contest, const Contestant *contestant)
{
    return (Attempt){.candidate = contestant->candidate,
                     .time_us = contest_time_us(contest, contestant),
                     .spread_us = contest_spread_us(contest, contestant),
                     .confirmed = true};
}

// The default needs no proof against a winner of this run, which should never be the slower one.
static bool needs_proof(const Subject *subject, const Champion *champion,
                        const Candidate *challenger)
{
    return champion->defended &&
           (champion->incumbent || !candidate_equal(challenger, &subject->baseline));
}

static void settle_variant(const Subject *subject, Champion *champion, const Contest *contest)
{
    const Contestant *holder = contest_find(contest, &champion->candidate), *winner = holder;
    if (!holder)
        return;
    for (const Contestant *each = contest->contestants;
         each < contest->contestants + contest->count; each++)
        if (!each->failed && each->candidate.layer == holder->candidate.layer &&
            standings_attempt(subject, &each->candidate) &&
            contest_time_us(contest, each) < contest_time_us(contest, winner) &&
            (!needs_proof(subject, champion, &each->candidate) ||
             contest_beats(contest, each, holder)))
            winner = each;
    Attempt outcome = outcome_of(contest, winner);
    if (winner != holder)
        crown(champion, &outcome);
    champion->time_us = outcome.time_us;
    champion->spread_us = outcome.spread_us;
    champion->confirmed = champion->defended = true;
}

// An entry can't be taken back, so one that loses to a choice that it hides gives way to that.
static void restore_untuned(Subject *subject, const Attempt *comparison, const Contest *contest)
{
    Champion *own = standings_champion(subject, comparison->candidate.layer);
    const Champion *entry = own->has_entry ? own : standings_leader(subject);
    if (!entry || !entry->has_entry || !contest_find(contest, &entry->candidate) ||
        !contest_find(contest, &comparison->candidate) ||
        !untuned_prevails(subject, comparison, entry))
        return;
    crown(own, comparison);
    own->defended = own->has_entry = true;
}

void standings_settle(Subject *subject, const Contest *contest)
{
    subject->changed = true;
    for (size_t i = 0; i < contest->count; i++) {
        const Contestant *contestant = &contest->contestants[i];
        if (contestant->failed)
            record_failure(subject, contestant);
        else if (contest_is_decided(contest))
            revise(subject, outcome_of(contest, contestant));
    }
    if (contest_is_decided(contest)) {
        for (size_t i = 0; i < contest->count; i++)
            if (!contest->contestants[i].failed)
                note_pass(subject);
        for (size_t i = 0; i < MAX_VARIANTS; i++)
            settle_variant(subject, &subject->champions[i], contest);
        vector_each (comparison, &subject->comparisons)
            restore_untuned(subject, comparison, contest);
        refresh_records(subject);
    }
    untuned_admit(subject);
    subject->may_lack_untuned = true;
}
