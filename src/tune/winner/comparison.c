#include "tune/winner/comparison.h"

#include "base/statistics.h"

#include <math.h>

#define ROUND_EFFORT ((Effort){.samples = 5, .seconds = 0.005})
// A smaller gain isn't worth a changed cache file, however sure it is.
#define LEAST_GAIN 0.01

// More rounds would add nothing when every finalist's times agree within this share.
#define STEADY_RANGE 0.005

enum { LEAST_ROUNDS = 2 };

const Finalist *comparison_find(const Comparison *comparison, const Candidate *candidate)
{
    for (size_t i = 0; i < comparison->count; i++)
        if (candidate_equal(&comparison->finalists[i].candidate, candidate))
            return &comparison->finalists[i];
    return NULL;
}

void comparison_add(Comparison *comparison, const Candidate *candidate)
{
    if (comparison->count < MOST_FINALISTS && !comparison_find(comparison, candidate))
        comparison->finalists[comparison->count++] = (Finalist){.candidate = *candidate};
}

static bool time_once(Finalist *finalist, int round, const TrialContext *rig, Error *error)
{
    TrialResult result;
    if (!candidate_try(&finalist->candidate, rig, ROUND_EFFORT, &result, error))
        return false;
    finalist->times_us[round] = result.timing.median_us;
    finalist->spreads_us[round] = result.timing.spread_us;
    finalist->failed = result.status != TRIAL_OK;
    if (finalist->failed)
        finalist->failure = result;
    else
        trial_result_free(&result);
    return true;
}

static bool is_steady(const Comparison *comparison)
{
    for (size_t i = 0; i < comparison->count; i++) {
        const Finalist *finalist = &comparison->finalists[i];
        for (int round = 1; round < comparison->rounds && !finalist->failed; round++)
            if (fabs(finalist->times_us[round] / finalist->times_us[0] - 1) > STEADY_RANGE)
                return false;
    }
    return comparison_is_decided(comparison);
}

bool comparison_run(Comparison *comparison, const TrialContext *rig, Error *error)
{
    for (; comparison->rounds < COMPARISON_ROUNDS && !is_steady(comparison); comparison->rounds++) {
        for (size_t i = 0; i < comparison->count; i++) {
            // Every other round runs backwards, so that a steady drift favours nobody.
            size_t turn = comparison->rounds % 2 ? comparison->count - 1 - i : i;
            Finalist *finalist = &comparison->finalists[turn];
            if (!finalist->failed && !time_once(finalist, comparison->rounds, rig, error))
                return false;
        }
    }
    return true;
}

bool comparison_is_decided(const Comparison *comparison)
{
    return comparison->rounds >= LEAST_ROUNDS;
}

void comparison_free(Comparison *comparison)
{
    for (size_t i = 0; i < comparison->count; i++)
        if (comparison->finalists[i].failed)
            trial_result_free(&comparison->finalists[i].failure);
}

double comparison_time_us(const Comparison *comparison, const Finalist *finalist)
{
    return statistics_median(finalist->times_us, (size_t)comparison->rounds);
}

double comparison_spread_us(const Comparison *comparison, const Finalist *finalist)
{
    return fmax(statistics_spread(finalist->times_us, (size_t)comparison->rounds),
                statistics_median(finalist->spreads_us, (size_t)comparison->rounds));
}

// A one-sided t-test, at 5%, on the logarithm of each round's ratio.
bool comparison_beats(const Comparison *comparison, const Finalist *challenger,
                      const Finalist *current)
{
    static const double critical[COMPARISON_ROUNDS + 1] = {[2] = 6.31, 2.92, 2.35, 2.13};
    double rounds = comparison->rounds, sum = 0, squares = 0;
    for (int round = 0; round < comparison->rounds; round++) {
        double gain = log(current->times_us[round] / challenger->times_us[round]);
        sum += gain;
        squares += gain * gain;
    }
    double mean = sum / rounds;
    double variance = fmax(squares - sum * mean, 0) / (rounds - 1);
    return mean > LEAST_GAIN && mean > critical[comparison->rounds] * sqrt(variance / rounds);
}
