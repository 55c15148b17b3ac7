#include "tune/search/surrogate.h"

#include <math.h>

// The prior, and how far from it a logarithm in Relevance is expected to be.
#define USUAL_WEIGHT 0.5
#define USUAL_LAYER_WEIGHT 0.15
#define USUAL_NOISE 0.01
#define PRIOR_DEVIATION 1.0
// Any change of a tunable counts this much, besides its size: speed is far from smooth.
#define CHANGE_COST 0.6
#define REACH_COST 1.5
// The score expected far from any sample. The samples' own mean would flatter the unknown, since
// they gather where it is fast.
#define USUAL_SCORE 0.5
// Each item's scores may be shifted together, since its best so far is not its best.
#define LAYER_SHIFT 0.1
#define LEAST_VARIANCE 1e-4

// Many samples make a step dear, and one more of them changes little.
enum { LEARNING_STEPS = 12, MANY_SAMPLES = 80, LEARNING_STEPS_WITH_MANY = 5 };

struct Surrogate {
    const Space *space;
    const Traits *traits;
    const ScoredPoint *samples;
    size_t count, finished;
    double variance; // of the scores

    // For each dimension, the correlation that remains at each distance between two choices.
    double *falloff[MAX_DIMENSIONS];
    double *factor;     // the Cholesky factor of the samples' covariance, row by row
    double *residuals;  // the scores less the usual one, divided by the factor
    double *likeness;   // of each sample's item to the one in question
    double *projection; // working space
};

double traits_distance(const Traits *a, const Traits *b)
{
    double distance = 0;
    for (size_t i = 0; i < TRAIT_COUNT; i++)
        distance += fabs(a->values[i] - b->values[i]);
    return distance;
}

// Separate sums, so that the additions don't wait for each other.
static double dot(const double *a, const double *b, size_t count)
{
    double sums[4] = {0};
    size_t i = 0;
    for (; i + 4 <= count; i += 4)
        for (size_t lane = 0; lane < 4; lane++)
            sums[lane] += a[i + lane] * b[i + lane];
    for (; i < count; i++)
        sums[0] += a[i] * b[i];
    return sums[0] + sums[1] + sums[2] + sums[3];
}

static void set_falloff(Surrogate *surrogate, const Relevance *relevance)
{
    for (size_t i = 0; i < surrogate->space->dimension_count; i++) {
        size_t extent = surrogate->space->dimensions[i].extent;
        double weight = USUAL_WEIGHT * exp(relevance->logs[i]);
        surrogate->falloff[i][0] = 1;
        for (size_t distance = 1; distance < extent; distance++) {
            double reach = i == VARIANT_DIMENSION ? 1 : (double)distance / (double)(extent - 1);
            surrogate->falloff[i][distance] =
                exp(-weight * (CHANGE_COST + REACH_COST * reach * reach));
        }
    }
}

static void set_likeness(Surrogate *surrogate, const Relevance *relevance, const Traits *traits,
                         size_t count)
{
    double weight = USUAL_LAYER_WEIGHT * exp(relevance->logs[RELEVANCE_ITEM]);
    for (size_t i = 0; i < count; i++) {
        const Traits *other = surrogate->samples[i].traits;
        bool repeated = i > 0 && other == surrogate->samples[i - 1].traits;
        surrogate->likeness[i] =
            repeated ? surrogate->likeness[i - 1] : exp(-weight * traits_distance(traits, other));
    }
}

// The point's covariance with the first `count` samples, divided by the factor.
static void project(const Surrogate *surrogate, const Point *point, const Traits *traits,
                    size_t count, double *projection)
{
    for (size_t i = 0; i < count; i++) {
        const ScoredPoint *sample = &surrogate->samples[i];
        double covariance = surrogate->likeness[i];
        for (size_t d = 0; d < surrogate->space->dimension_count; d++)
            covariance *= surrogate->falloff[d][abs(point->choice[d] - sample->point.choice[d])];
        if (sample->traits == traits)
            covariance += LAYER_SHIFT;
        const double *row = surrogate->factor + i * surrogate->count;
        projection[i] = (covariance - dot(row, projection, i)) / row[i];
    }
}

// Factors the first `count` samples, and returns the log-probability of the relevance.
static double factorise(Surrogate *surrogate, const Relevance *relevance, size_t count)
{
    set_falloff(surrogate, relevance);
    double noise = USUAL_NOISE * exp(relevance->logs[RELEVANCE_NOISE]);
    double log_determinant = 0;
    for (size_t i = 0; i < count; i++) {
        const ScoredPoint *sample = &surrogate->samples[i];
        double *row = surrogate->factor + i * surrogate->count;
        if (i == 0 || sample->traits != sample[-1].traits)
            set_likeness(surrogate, relevance, sample->traits, count);
        project(surrogate, &sample->point, sample->traits, i, row);
        row[i] = sqrt(fmax(1 + LAYER_SHIFT + noise - dot(row, row, i), 1e-9));
        if (sample->pending)
            continue;
        surrogate->residuals[i] =
            (sample->score - USUAL_SCORE - dot(row, surrogate->residuals, i)) / row[i];
        log_determinant += log(row[i]);
    }
    double finished = (double)surrogate->finished;
    double squares = dot(surrogate->residuals, surrogate->residuals, surrogate->finished);
    surrogate->variance = squares / finished + LEAST_VARIANCE;
    double surprise = dot(relevance->logs, relevance->logs, RELEVANCE_COUNT);
    return -finished / 2 * log(surrogate->variance) - log_determinant -
           surprise / (2 * PRIOR_DEVIATION * PRIOR_DEVIATION);
}

// Metropolis steps: a likely relevance rather than the likeliest, which few samples would overfit.
static void learn(Surrogate *surrogate, Relevance *relevance, Random *random)
{
    size_t dimensions = surrogate->space->dimension_count;
    double current = factorise(surrogate, relevance, surrogate->finished);
    int steps = surrogate->finished < MANY_SAMPLES ? LEARNING_STEPS : LEARNING_STEPS_WITH_MANY;
    for (int step = 0; step < steps; step++) {
        size_t changed = random_next(random) % (dimensions + 2);
        if (changed >= dimensions)
            changed += MAX_DIMENSIONS - dimensions;
        Relevance proposal = *relevance;
        proposal.logs[changed] += 3 * (random_unit(random) - 0.5);
        double proposed = factorise(surrogate, &proposal, surrogate->finished);
        if (random_unit(random) < exp(proposed - current)) {
            *relevance = proposal;
            current = proposed;
        }
    }
}

Surrogate *surrogate_fit(const Space *space, const Traits *traits, const ScoredPoints *samples,
                         Relevance *relevance, Random *random)
{
    size_t count = samples->count;
    Surrogate *surrogate = xmalloc(sizeof *surrogate);
    *surrogate = (Surrogate){
        .space = space,
        .traits = traits,
        .samples = samples->items,
        .count = count,
        .factor = xcalloc(count * count, sizeof(double)),
        .residuals = xcalloc(count, sizeof(double)),
        .likeness = xcalloc(count, sizeof(double)),
        .projection = xcalloc(count, sizeof(double)),
    };
    for (size_t i = 0; i < space->dimension_count; i++)
        surrogate->falloff[i] = xcalloc(space->dimensions[i].extent, sizeof(double));
    while (surrogate->finished < count && !samples->items[surrogate->finished].pending)
        surrogate->finished++;

    learn(surrogate, relevance, random);
    factorise(surrogate, relevance, count);
    set_likeness(surrogate, relevance, traits, count);
    return surrogate;
}

Prediction surrogate_predict(Surrogate *surrogate, const Point *point)
{
    double *projection = surrogate->projection;
    project(surrogate, point, surrogate->traits, surrogate->count, projection);
    double unexplained = 1 + LAYER_SHIFT - dot(projection, projection, surrogate->count);
    return (Prediction){
        .mean = USUAL_SCORE + dot(projection, surrogate->residuals, surrogate->finished),
        .deviation = sqrt(surrogate->variance * fmax(unexplained, 1e-9)),
    };
}

void surrogate_free(Surrogate *surrogate)
{
    for (size_t i = 0; i < surrogate->space->dimension_count; i++)
        free(surrogate->falloff[i]);
    free(surrogate->factor);
    free(surrogate->residuals);
    free(surrogate->likeness);
    free(surrogate->projection);
    free(surrogate);
}

double prediction_improvement(Prediction prediction, double best)
{
    double z = (prediction.mean - best) / prediction.deviation;
    double chance = erfc(-z / M_SQRT2) / 2;
    double density = exp(-z * z / 2) / sqrt(2 * M_PI);
    return prediction.deviation * (z * chance + density);
}
