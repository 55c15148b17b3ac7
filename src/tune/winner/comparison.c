#include "tune/winner/comparison.h"

#include "base/statistics.h"

#include <math.h>

// A smaller gain isn't worth a changed file, however sure it is.
#define LEAST_GAIN 0.01

// More rounds would add nothing when every finalist's times agree within this share.
#define STEADY_RANGE 0.005

enum { LEAST_ROUNDS = 2 };

const Finalist *comparison_find(const Comparison *comparison, const TuneConfig *config)
{
    for (size_t i = 0; i < comparison->count; i++)
        if (tune_config_equal(&comparison->finalists[i].config, config))
            return &comparison->finalists[i];
    return NULL;
}

void comparison_add(Comparison *comparison, const TuneConfig *config)
{
    if (comparison->count < MOST_FINALISTS && !comparison_find(comparison, config))
        comparison->finalists[comparison->count++] = (Finalist){.config = *config};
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

// Every other round runs backwards, so that a steady drift favours none.
static Finalist *in_turn(Comparison *comparison)
{
    size_t turn = comparison->turn;
    return &comparison->finalists[comparison->rounds % 2 ? comparison->count - 1 - turn : turn];
}

const TuneConfig *comparison_next(Comparison *comparison)
{
    while (comparison->rounds < COMPARISON_ROUNDS &&
           (comparison->turn > 0 || !is_steady(comparison))) {
        for (; comparison->turn < comparison->count; comparison->turn++)
            if (!in_turn(comparison)->failed)
                return &in_turn(comparison)->config;
        comparison->rounds++;
        comparison->turn = 0;
    }
    return NULL;
}

void comparison_record(Comparison *comparison, FinishedTrial trial)
{
    Finalist *finalist = in_turn(comparison);
    finalist->times_us[comparison->rounds] = trial.time_us;
    finalist->spreads_us[comparison->rounds] = trial.spread_us;
    finalist->failed = trial.status != TRIAL_OK;
    finalist->failure = trial;
    comparison->turn++;
}

bool comparison_is_decided(const Comparison *comparison)
{
    return comparison->rounds >= LEAST_ROUNDS;
}

void comparison_free(Comparison *comparison)
{
    for (size_t i = 0; i < comparison->count; i++)
        if (comparison->finalists[i].failed)
            finished_trial_free(&comparison->finalists[i].failure);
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
