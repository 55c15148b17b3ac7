#include "tune/search/search.h"

#include <math.h>

// An effect seen in few trials is shrunk as if that many more had shown none.
#define SHRINKAGE 1.0

enum { LEAST_TRIALS = 8, SWEEPS = 8 };

typedef struct {
    const Point *point;
    double residual; // of the logarithm of its time
} Residual;

typedef VECTOR(Residual) Residuals;

// Fits the dimension's effects to what the others leave unexplained. Returns their sum of squares.
static double refit(Residuals *results, size_t dimension, size_t extent, double *effects)
{
    SCOPED double *sums = xcalloc(extent, sizeof *sums), *counts = xcalloc(extent, sizeof *counts);
    vector_each (result, results) {
        uint16_t choice = result->point->choice[dimension];
        result->residual += effects[choice];
        sums[choice] += result->residual;
        counts[choice]++;
    }
    double mean = 0, squares = 0;
    for (size_t choice = 0; choice < extent; choice++) {
        effects[choice] = sums[choice] / (counts[choice] + SHRINKAGE);
        mean += counts[choice] * effects[choice] / (double)results->count;
    }
    vector_each (result, results) {
        double effect = effects[result->point->choice[dimension]];
        result->residual -= effect;
        squares += (effect - mean) * (effect - mean);
    }
    return squares;
}

// An additive model, fitted by sweeps: a search changes tunables together, so that looking at each
// alone would credit one with another's effect.
bool importance_of(const KernelSearch *kernel, double shares[MAX_DIMENSIONS])
{
    SCOPED Residuals results = {0};
    double mean = 0, total = 0;
    vector_each (tried, &kernel->tried)
        if (tried->time_us > 0)
            vector_push(&results, (Residual){&tried->point, log(tried->time_us)});
    vector_each (result, &results)
        mean += result->residual / (double)results.count;
    vector_each (result, &results)
        result->residual -= mean;

    const Space *space = &kernel->space;
    double *effects[MAX_DIMENSIONS];
    for (size_t i = 0; i < space->dimension_count; i++)
        effects[i] = xcalloc(space->dimensions[i].extent, sizeof(double));
    for (int sweep = 0; sweep < SWEEPS && results.count >= LEAST_TRIALS; sweep++) {
        total = 0;
        for (size_t i = 0; i < space->dimension_count; i++)
            total += shares[i] = refit(&results, i, space->dimensions[i].extent, effects[i]);
    }
    bool explained = total > 1e-12;
    for (size_t i = 0; i < space->dimension_count; i++) {
        shares[i] = explained ? shares[i] / total : 0;
        free(effects[i]);
    }
    return explained;
}
