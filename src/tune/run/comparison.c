#include "tune/run/comparison.h"

#include "base/statistics.h"

#include <math.h>

#define ROUND_EFFORT ((Effort){.samples = 5, .seconds = 0.005})
// A smaller gain isn't worth a changed cache file, however sure it is.
#define LEAST_GAIN 0.01

// More rounds would add nothing when every contestant's times agree within this share.
#define STEADY_RANGE 0.005

enum { LEAST_ROUNDS = 2 };

const Contestant *contest_find(const Contest *contest, const Candidate *candidate)
{
    for (size_t i = 0; i < contest->count; i++)
        if (candidate_equal(&contest->contestants[i].candidate, candidate))
            return &contest->contestants[i];
    return NULL;
}

void contest_enter(Contest *contest, const Candidate *candidate)
{
    if (contest->count < MOST_CONTESTANTS && !contest_find(contest, candidate))
        contest->contestants[contest->count++] = (Contestant){.candidate = *candidate};
}

static bool time_once(Contestant *contestant, int round, const Rig *rig, Error *error)
{
    TrialResult result;
    if (!candidate_try(&contestant->candidate, rig, ROUND_EFFORT, &result, error))
        return false;
    contestant->times_us[round] = result.timing.median_us;
    contestant->spreads_us[round] = result.timing.spread_us;
    contestant->failed = result.status != TRIAL_OK;
    if (contestant->failed)
        contestant->failure = result;
    else
        trial_result_free(&result);
    return true;
}

static bool is_steady(const Contest *contest)
{
    for (size_t i = 0; i < contest->count; i++) {
        const Contestant *contestant = &contest->contestants[i];
        for (int round = 1; round < contest->rounds && !contestant->failed; round++)
            if (fabs(contestant->times_us[round] / contestant->times_us[0] - 1) > STEADY_RANGE)
                return false;
    }
    return contest_is_decided(contest);
}

bool contest_run(Contest *contest, const Rig *rig, Error *error)
{
    for (; contest->rounds < CONTEST_ROUNDS && !is_steady(contest); contest->rounds++) {
        for (size_t i = 0; i < contest->count; i++) {
            // Every other round runs backwards, so that a steady drift favours nobody.
            size_t turn = contest->rounds % 2 ? contest->count - 1 - i : i;
            Contestant *contestant = &contest->contestants[turn];
            if (!contestant->failed && !time_once(contestant, contest->rounds, rig, error))
                return false;
        }
    }
    return true;
}

bool contest_is_decided(const Contest *contest)
{
    return contest->rounds >= LEAST_ROUNDS;
}

void contest_free(Contest *contest)
{
    for (size_t i = 0; i < contest->count; i++)
        if (contest->contestants[i].failed)
            trial_result_free(&contest->contestants[i].failure);
}

double contest_time_us(const Contest *contest, const Contestant *contestant)
{
    return statistics_median(contestant->times_us, (size_t)contest->rounds);
}

double contest_spread_us(const Contest *contest, const Contestant *contestant)
{
    return fmax(statistics_spread(contestant->times_us, (size_t)contest->rounds),
                statistics_median(contestant->spreads_us, (size_t)contest->rounds));
}

// A one-sided t-test, at 5%, on the logarithm of each round's ratio.
bool contest_beats(const Contest *contest, const Contestant *challenger, const Contestant *holder)
{
    static const double critical[CONTEST_ROUNDS + 1] = {[2] = 6.31, 2.92, 2.35, 2.13};
    double rounds = contest->rounds, sum = 0, squares = 0;
    for (int round = 0; round < contest->rounds; round++) {
        double gain = log(holder->times_us[round] / challenger->times_us[round]);
        sum += gain;
        squares += gain * gain;
    }
    double mean = sum / rounds;
    double variance = fmax(squares - sum * mean, 0) / (rounds - 1);
    return mean > LEAST_GAIN && mean > critical[contest->rounds] * sqrt(variance / rounds);
}
