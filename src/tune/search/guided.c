#include "tune/search/search.h"

#include <math.h>

// What tuning may still gain on a kernel after one trial, as a logarithm. It shrinks with the root
// of the number of trials.
#define OPTIMISM 1.0
#define FAILED_KERNEL_GAP 0.7
// How fast an item's results lose their worth for another item, with the distance between them.
#define SIMILARITY_DECAY 0.3
// Near the best points the surrogate is too sure: a tunable that it never saw changed there would
// stay as it is for ever.
#define LOCAL_UNCERTAINTY 3.0

enum {
    // A fit costs the cube of the samples, so it takes only the most telling.
    MOST_OWN_SAMPLES = 112,
    MOST_SAMPLES = 160,
    MOST_SAMPLES_PER_SIMILAR = 24,
    LEAST_SAMPLES = 5, // with fewer, there is no surrogate
    MOST_SIMILAR_BESTS = 2,
    PARENTS = 4,
    POLISHED_PARENTS = 3,
    RANDOM_CANDIDATES = 128,
    MUTATED_CANDIDATES = 160,
    DRAWS_PER_CANDIDATE = 8,
    CLIMBS = 3,
};

// The same kernel in a similar item's search. NULL too when it has other tunables there.
static const KernelSearch *counterpart(const Search *similar, const KernelSearch *kernel)
{
    const KernelSearch *other = search_find_kernel(similar, kernel->name);
    return other && space_is_like(&other->space, &kernel->space) ? other : NULL;
}

static double gap_in(const Search *search, const KernelSearch *kernel)
{
    return kernel->best_us > 0 ? log(kernel->best_us / search_best_us(search)) : FAILED_KERNEL_GAP;
}

static bool has_result(const KernelSearch *kernel)
{
    vector_each (tried, &kernel->tried)
        if (!tried->pending)
            return true;
    return false;
}

double guided_rank(const Search *search, const KernelSearch *kernel)
{
    // The prior penalty counts as a little evidence, the item's own trials as much.
    double weight = 0.1, gap = weight * kernel->prior_penalty;
    double trials = (double)kernel->tried.count;
    vector_each (similar, &search->similar) {
        const KernelSearch *other = counterpart(*similar, kernel);
        if (!other || other->tried.count == 0)
            continue;
        double similarity =
            exp(-SIMILARITY_DECAY * traits_distance(&search->traits, &(*similar)->traits));
        trials += similarity * sqrt((double)other->tried.count) / 2;
        if (has_result(other)) {
            gap += similarity * gap_in(*similar, other);
            weight += similarity;
        }
    }
    gap /= weight;
    if (has_result(kernel)) {
        double own = gap_in(search, kernel), own_weight = (double)kernel->tried.count;
        gap = fmin(own, (own * own_weight + gap * weight) / (own_weight + weight));
    }
    return gap - OPTIMISM / sqrt(0.5 + trials);
}

static int compare_scores(const void *a, const void *b)
{
    double first = ((const ScoredPoint *)a)->score, second = ((const ScoredPoint *)b)->score;
    return (first < second) - (first > second);
}

// Adds up to `most` results, the best first: half from the top, and an even spread of the rest.
// The score is the share of the best speed, so that slow points all look alike.
static void add_results(const Search *search, const KernelSearch *kernel, size_t most,
                        ScoredPoints *samples)
{
    SCOPED ScoredPoints all = {0};
    vector_each (tried, &kernel->tried) {
        double score = tried->time_us > 0 ? kernel->best_us / tried->time_us : 0;
        if (!tried->pending)
            vector_push(&all, (ScoredPoint){tried->point, &search->traits, score});
    }
    vector_sort(&all, compare_scores);
    size_t taken = all.count < most ? all.count : most, top = taken / 2;
    for (size_t i = 0; i < taken; i++) {
        size_t position = i < top ? i : top + (i - top) * (all.count - top) / (taken - top);
        vector_push(samples, all.items[position]);
    }
}

typedef struct {
    Search *search;
    KernelSearch *kernel;
    Points parents; // the best points here and on similar items
    Surrogate *surrogate;
    double uncertainty; // multiplies its deviations
    Point choice;
    double improvement; // expected of the choice; negative before there is one
} Acquisition;

static ScoredPoints gather_samples(Acquisition *acquisition)
{
    const Search *search = acquisition->search;
    ScoredPoints samples = {0};
    add_results(search, acquisition->kernel, MOST_OWN_SAMPLES, &samples);
    for (size_t i = 0; i < samples.count && i < PARENTS; i++)
        vector_push(&acquisition->parents, samples.items[i].point);
    vector_each (similar, &search->similar) {
        const KernelSearch *other = counterpart(*similar, acquisition->kernel);
        // One result alone says nothing of which points are better.
        if (!other || other->best_us == 0 || other->tried.count < 2)
            continue;
        size_t room = MOST_SAMPLES - samples.count;
        add_results(*similar, other,
                    room < MOST_SAMPLES_PER_SIMILAR ? room : MOST_SAMPLES_PER_SIMILAR, &samples);
        if (acquisition->parents.count < 2 * PARENTS)
            vector_push(&acquisition->parents,
                        space_nearest(&acquisition->kernel->space, &other->best));
    }
    return samples;
}

// Returns whether the point was open.
static bool consider(Acquisition *acquisition, const Point *point)
{
    if (!kernel_search_is_open(acquisition->kernel, point))
        return false;
    Prediction prediction = surrogate_predict(acquisition->surrogate, point);
    prediction.deviation *= acquisition->uncertainty;
    double improvement = prediction_improvement(prediction, 1);
    if (improvement > acquisition->improvement) {
        acquisition->improvement = improvement;
        acquisition->choice = *point;
    }
    return true;
}

static void consider_neighbours(Acquisition *acquisition, Point centre)
{
    const Space *space = &acquisition->kernel->space;
    for (size_t i = 0; i < space->dimension_count; i++) {
        Point point = centre;
        vector_each (choice, &space->dimensions[i].allowed) {
            point.choice[i] = *choice;
            consider(acquisition, &point);
        }
    }
}

static void mutate(Search *search, const KernelSearch *kernel, int64_t changes, Point *point)
{
    for (; changes > 0; changes--)
        space_mutate(&kernel->space, random_next(&search->random) % kernel->space.dimension_count,
                     &search->random, point);
}

// Constraints tie tunables together, so the next valid point often differs in several.
static Point mutate_parent(Acquisition *acquisition)
{
    Random *random = &acquisition->search->random;
    Point point = acquisition->parents.items[random_next(random) % acquisition->parents.count];
    mutate(acquisition->search, acquisition->kernel, random_between(random, 2, 4), &point);
    return point;
}

static Point sample_anywhere(Acquisition *acquisition)
{
    return space_sample(&acquisition->kernel->space, &acquisition->search->random);
}

static void consider_drawn(Acquisition *acquisition, Point (*draw)(Acquisition *acquisition),
                           int wanted)
{
    for (int draws = wanted * DRAWS_PER_CANDIDATE; draws > 0 && wanted > 0; draws--) {
        Point point = draw(acquisition);
        wanted -= consider(acquisition, &point);
    }
}

// Speed has narrow peaks that no smooth model foresees, so every other trial is one change away
// from the best points.
static void find_choice(Acquisition *acquisition)
{
    acquisition->uncertainty = LOCAL_UNCERTAINTY;
    if (acquisition->kernel->tried.count % 2 == 0)
        for (size_t i = 0; i < POLISHED_PARENTS && i < acquisition->parents.count; i++)
            consider_neighbours(acquisition, acquisition->parents.items[i]);
    if (acquisition->improvement >= 0)
        return;
    acquisition->uncertainty = 1;
    vector_each (parent, &acquisition->parents)
        consider(acquisition, parent);
    consider_neighbours(acquisition, acquisition->parents.items[0]);
    consider_drawn(acquisition, mutate_parent, MUTATED_CANDIDATES);
    consider_drawn(acquisition, sample_anywhere, RANDOM_CANDIDATES);
    double before = -1;
    for (int climb = 0; climb < CLIMBS && acquisition->improvement > before; climb++) {
        before = acquisition->improvement;
        consider_neighbours(acquisition, acquisition->choice);
    }
}

// What won on the nearest items, in an earlier run or in this one.
static bool take_similar_best(const Search *search, const KernelSearch *kernel, Point *point)
{
    vector_each (hint, &kernel->hints) {
        *point = space_nearest(&kernel->space, hint);
        if (kernel_search_is_open(kernel, point))
            return true;
    }
    int asked = 0;
    vector_each (similar, &search->similar) {
        const KernelSearch *other = counterpart(*similar, kernel);
        if (!other || other->best_us == 0 || other->tried.count < 2)
            continue;
        *point = space_nearest(&kernel->space, &other->best);
        if (kernel_search_is_open(kernel, point))
            return true;
        if (++asked == MOST_SIMILAR_BESTS)
            break;
    }
    return false;
}

// With nothing to learn from, the best so far or the default is the likeliest place to look.
static bool mutate_best(Search *search, const KernelSearch *kernel, Point *point)
{
    if (kernel->best_us == 0 && (kernel->seeds.count == 0 || has_result(kernel)))
        return false;
    for (int draw = 0; draw < MUTATED_CANDIDATES; draw++) {
        *point = kernel->best_us > 0 ? kernel->best : kernel->seeds.items[0];
        mutate(search, kernel, 2, point);
        if (kernel_search_is_open(kernel, point))
            return true;
    }
    return false;
}

static void inherit_relevance(const Search *search, KernelSearch *kernel)
{
    for (size_t i = 0; i < search->similar.count && !kernel->has_relevance; i++) {
        const KernelSearch *other = counterpart(search->similar.items[i], kernel);
        if (other && other->has_relevance) {
            kernel->relevance = other->relevance;
            break;
        }
    }
    kernel->has_relevance = true;
}

bool guided_propose(Search *search, KernelSearch *kernel, Point *point)
{
    if (take_similar_best(search, kernel, point))
        return true;
    Acquisition acquisition = {.search = search, .kernel = kernel, .improvement = -1};
    SCOPED ScoredPoints samples = gather_samples(&acquisition);
    bool modelled = samples.count >= LEAST_SAMPLES;
    if (modelled) {
        vector_each (tried, &kernel->tried)
            if (tried->pending)
                vector_push(&samples, (ScoredPoint){tried->point, &search->traits, 0, true});
        inherit_relevance(search, kernel);
        acquisition.surrogate = surrogate_fit(&kernel->space, &search->traits, &samples,
                                              &kernel->relevance, &search->random);
        find_choice(&acquisition);
        surrogate_free(acquisition.surrogate);
    }
    vector_free(&acquisition.parents);
    *point = acquisition.choice;
    return modelled ? acquisition.improvement >= 0 : mutate_best(search, kernel, point);
}
