#include "tune/search/guided.h"

#include <math.h>

// What tuning may still gain on a kernel after one trial, as a logarithm. It shrinks with the root
// of the number of trials.
#define OPTIMISM 1.0
#define FAILED_KERNEL_GAP 0.7
// How fast a layer's results lose their worth for another layer, with the distance between them.
#define KINSHIP_DECAY 0.3
// Near the best points the surrogate is too sure: a tunable that it never saw changed there would
// stay as it is for ever.
#define LOCAL_DOUBT 3.0

enum {
    // A fit costs the cube of the samples, so it takes only the most telling.
    MOST_OWN_SAMPLES = 112,
    MOST_SAMPLES = 160,
    MOST_SAMPLES_PER_RELATIVE = 24,
    LEAST_SAMPLES = 5, // with fewer, there is no surrogate
    BORROWED_WINNERS = 2,
    PARENTS = 4,
    POLISHED_PARENTS = 3,
    RANDOM_CANDIDATES = 128,
    MUTATED_CANDIDATES = 160,
    DRAWS_PER_CANDIDATE = 8,
    CLIMBS = 3,
};

static double gap_in(const Search *search, const Arm *arm)
{
    return arm->best_us > 0 ? log(arm->best_us / search_best_us(search)) : FAILED_KERNEL_GAP;
}

static bool has_result(const Arm *arm)
{
    vector_each (observation, &arm->observations)
        if (!observation->pending)
            return true;
    return false;
}

double guided_rank(const Search *search, const Arm *arm)
{
    // The handicap counts as a little evidence, the layer's own trials as much.
    double weight = 0.1, gap = weight * arm->handicap;
    double trials = (double)arm->observations.count;
    vector_each (relative, &search->relatives) {
        const Arm *kin = search_find_arm(*relative, arm->kernel);
        if (!kin || kin->observations.count == 0)
            continue;
        double kinship =
            exp(-KINSHIP_DECAY * traits_distance(&search->traits, &(*relative)->traits));
        trials += kinship * sqrt((double)kin->observations.count) / 2;
        if (has_result(kin)) {
            gap += kinship * gap_in(*relative, kin);
            weight += kinship;
        }
    }
    gap /= weight;
    if (has_result(arm)) {
        double own = gap_in(search, arm), own_weight = (double)arm->observations.count;
        gap = fmin(own, (own * own_weight + gap * weight) / (own_weight + weight));
    }
    return gap - OPTIMISM / sqrt(0.5 + trials);
}

static int compare_scores(const void *a, const void *b)
{
    double first = ((const Sample *)a)->score, second = ((const Sample *)b)->score;
    return (first < second) - (first > second);
}

// Adds up to `most` results, the best first: half from the top, and an even spread of the rest.
// The score is the share of the best speed, so that slow points all look alike.
static void add_results(const Search *search, const Arm *arm, size_t most, Samples *samples)
{
    Samples all = {0};
    vector_each (observation, &arm->observations) {
        double score = observation->time_us > 0 ? arm->best_us / observation->time_us : 0;
        if (!observation->pending)
            vector_push(&all, (Sample){observation->point, &search->traits, score});
    }
    vector_sort(&all, compare_scores);
    size_t taken = all.count < most ? all.count : most, top = taken / 2;
    for (size_t i = 0; i < taken; i++) {
        size_t position = i < top ? i : top + (i - top) * (all.count - top) / (taken - top);
        vector_push(samples, all.items[position]);
    }
    vector_free(&all);
}

typedef struct {
    Search *search;
    Arm *arm;
    VECTOR(Point) parents; // the best points here and on similar layers
    Surrogate *surrogate;
    double doubt; // multiplies its deviations
    Point choice;
    double improvement; // expected of the choice; negative before there is one
} Hunt;

static Samples gather_samples(Hunt *hunt)
{
    const Search *search = hunt->search;
    Samples samples = {0};
    add_results(search, hunt->arm, MOST_OWN_SAMPLES, &samples);
    for (size_t i = 0; i < samples.count && i < PARENTS; i++)
        vector_push(&hunt->parents, samples.items[i].point);
    vector_each (relative, &search->relatives) {
        const Arm *kin = search_find_arm(*relative, hunt->arm->kernel);
        // One result alone says nothing of which points are better.
        if (!kin || kin->best_us == 0 || kin->observations.count < 2)
            continue;
        size_t room = MOST_SAMPLES - samples.count;
        add_results(*relative, kin,
                    room < MOST_SAMPLES_PER_RELATIVE ? room : MOST_SAMPLES_PER_RELATIVE, &samples);
        if (hunt->parents.count < 2 * PARENTS)
            vector_push(&hunt->parents, space_nearest(&hunt->arm->space, &kin->best));
    }
    return samples;
}

// Returns whether the point was open.
static bool consider(Hunt *hunt, const Point *point)
{
    if (!arm_is_open(hunt->arm, point))
        return false;
    Prediction prediction = surrogate_predict(hunt->surrogate, point);
    prediction.deviation *= hunt->doubt;
    double improvement = prediction_improvement(prediction, 1);
    if (improvement > hunt->improvement) {
        hunt->improvement = improvement;
        hunt->choice = *point;
    }
    return true;
}

static void consider_neighbours(Hunt *hunt, Point centre)
{
    const Space *space = &hunt->arm->space;
    for (size_t i = 0; i < space->dimension_count; i++) {
        Point point = centre;
        vector_each (choice, &space->dimensions[i].allowed) {
            point.choice[i] = *choice;
            consider(hunt, &point);
        }
    }
}

static void mutate(Search *search, const Arm *arm, int64_t changes, Point *point)
{
    for (; changes > 0; changes--)
        space_mutate(&arm->space, random_next(&search->random) % arm->space.dimension_count,
                     &search->random, point);
}

// Constraints tie tunables together, so the next valid point often differs in several.
static Point mutate_parent(Hunt *hunt)
{
    Random *random = &hunt->search->random;
    Point point = hunt->parents.items[random_next(random) % hunt->parents.count];
    mutate(hunt->search, hunt->arm, random_between(random, 2, 4), &point);
    return point;
}

static Point sample_anywhere(Hunt *hunt)
{
    return space_sample(&hunt->arm->space, &hunt->search->random);
}

static void consider_drawn(Hunt *hunt, Point (*draw)(Hunt *hunt), int wanted)
{
    for (int draws = wanted * DRAWS_PER_CANDIDATE; draws > 0 && wanted > 0; draws--) {
        Point point = draw(hunt);
        wanted -= consider(hunt, &point);
    }
}

// Speed has narrow peaks that no smooth model foresees, so every other trial is one change away
// from the best points.
static void find_choice(Hunt *hunt)
{
    hunt->doubt = LOCAL_DOUBT;
    if (hunt->arm->observations.count % 2 == 0)
        for (size_t i = 0; i < POLISHED_PARENTS && i < hunt->parents.count; i++)
            consider_neighbours(hunt, hunt->parents.items[i]);
    if (hunt->improvement >= 0)
        return;
    hunt->doubt = 1;
    vector_each (parent, &hunt->parents)
        consider(hunt, parent);
    consider_neighbours(hunt, hunt->parents.items[0]);
    consider_drawn(hunt, mutate_parent, MUTATED_CANDIDATES);
    consider_drawn(hunt, sample_anywhere, RANDOM_CANDIDATES);
    double before = -1;
    for (int climb = 0; climb < CLIMBS && hunt->improvement > before; climb++) {
        before = hunt->improvement;
        consider_neighbours(hunt, hunt->choice);
    }
}

// What won on the nearest layers, in an earlier run or in this one.
static bool borrow_winner(const Search *search, const Arm *arm, Point *point)
{
    vector_each (hint, &arm->hints) {
        *point = space_nearest(&arm->space, hint);
        if (arm_is_open(arm, point))
            return true;
    }
    int asked = 0;
    vector_each (relative, &search->relatives) {
        const Arm *kin = search_find_arm(*relative, arm->kernel);
        if (!kin || kin->best_us == 0 || kin->observations.count < 2)
            continue;
        *point = space_nearest(&arm->space, &kin->best);
        if (arm_is_open(arm, point))
            return true;
        if (++asked == BORROWED_WINNERS)
            break;
    }
    return false;
}

// With nothing to learn from, the best so far or the default is the likeliest place to look.
static bool step_aside(Search *search, const Arm *arm, Point *point)
{
    if (arm->best_us == 0 && (arm->seeds.count == 0 || has_result(arm)))
        return false;
    for (int draw = 0; draw < MUTATED_CANDIDATES; draw++) {
        *point = arm->best_us > 0 ? arm->best : arm->seeds.items[0];
        mutate(search, arm, 2, point);
        if (arm_is_open(arm, point))
            return true;
    }
    return false;
}

static void inherit_relevance(const Search *search, Arm *arm)
{
    for (size_t i = 0; i < search->relatives.count && !arm->has_relevance; i++) {
        const Arm *kin = search_find_arm(search->relatives.items[i], arm->kernel);
        if (kin && kin->has_relevance) {
            arm->relevance = kin->relevance;
            break;
        }
    }
    arm->has_relevance = true;
}

bool guided_propose(Search *search, Arm *arm, Point *point)
{
    if (borrow_winner(search, arm, point))
        return true;
    Hunt hunt = {.search = search, .arm = arm, .improvement = -1};
    Samples samples = gather_samples(&hunt);
    bool modelled = samples.count >= LEAST_SAMPLES;
    if (modelled) {
        vector_each (observation, &arm->observations)
            if (observation->pending)
                vector_push(&samples, (Sample){observation->point, &search->traits, 0, true});
        inherit_relevance(search, arm);
        hunt.surrogate =
            surrogate_fit(&arm->space, &search->traits, &samples, &arm->relevance, &search->random);
        find_choice(&hunt);
        surrogate_free(hunt.surrogate);
    }
    vector_free(&samples);
    vector_free(&hunt.parents);
    *point = hunt.choice;
    return modelled ? hunt.improvement >= 0 : step_aside(search, arm, point);
}
