#include "reference/compute.h"

#include "base/number.h"
#include "base/parallel.h"

#include <math.h>

#include "reference/vectorize.h"

enum { VALUES_PER_TASK = 1 << 16, PARTIAL_SUMS = 8 };

typedef struct {
    Activation activation;
    float *values;
    int64_t count;
    const Task *task;
    double *squares; // a sum for each task, so that the total doesn't depend on the threads
} Activating;

static inline double clamp(double value, double least, double most)
{
    value = value < least ? least : value;
    return value > most ? most : value;
}

static inline double activate(ActivationFunction function, double m, double n, double x)
{
    switch (function) {
    case ACT_RELU:
        return x < 0 ? 0 : x;
    case ACT_LEAKY:
        return x < 0 ? m * x : x;
    case ACT_CLAMP:
        return clamp(x, m, n);
    case ACT_SIGMOID:
        return 1 / (1 + exp(-x));
    case ACT_TANH:
        return tanh(x);
    case ACT_ELU:
        return x < 0 ? m * expm1(x) : x;
    case ACT_SELU:
        return n * (x < 0 ? m * expm1(x) : x);
    case ACT_HARD_SIGMOID:
        return clamp(m * x + n, 0, 1);
    case ACT_HARD_SWISH:
        return x * clamp(x / 6 + 0.5, 0, 1);
    case ACT_SWISH:
        return x / (1 + exp(-x));
    case ACT_GELU:
        return x * (1 + erf(x * M_SQRT1_2)) / 2;
    case ACT_GELU_TANH:
        return x / (1 + exp(-2 * M_2_SQRTPI * M_SQRT1_2 * (x + 0.044715 * x * x * x)));
    case ACT_SOFTPLUS:
        return fmax(x, 0) + log1p(exp(-fabs(x)));
    case ACT_ABS:
        return fabs(x);
    case ACT_LINEAR:
        return m * x + n;
    default:
        return x;
    }
}

static double sum_of_squares(const float *values, int64_t count)
{
    double partial[PARTIAL_SUMS] = {0}, sum = 0;
    int64_t i = 0;
    for (; i + PARTIAL_SUMS <= count; i += PARTIAL_SUMS)
        for (int lane = 0; lane < PARTIAL_SUMS; lane++)
            partial[lane] += (double)values[i + lane] * values[i + lane];
    for (; i < count; i++)
        sum += (double)values[i] * values[i];
    for (int lane = 0; lane < PARTIAL_SUMS; lane++)
        sum += partial[lane];
    return sum;
}

static void activate_some(size_t index, void *context)
{
    const Activating *all = context;
    if (task_cancelled(all->task))
        return;
    int64_t first = (int64_t)index * VALUES_PER_TASK;
    int64_t count = min_i64(VALUES_PER_TASK, all->count - first);
    float *values = all->values + first;
    all->squares[index] = sum_of_squares(values, count);
    Activation activation = all->activation;
    // The commonest one has a loop of its own, which is vectorised.
    if (activation.function == ACT_RELU) {
        for (int64_t i = 0; i < count; i++)
            values[i] = (float)activate(ACT_RELU, 0, 0, values[i]);
    } else if (activation.function != ACT_NONE) {
        for (int64_t i = 0; i < count; i++)
            values[i] = (float)activate(activation.function, activation.m, activation.n, values[i]);
    }
}

double compute_activation(const Activation *activation, float *values, int64_t count,
                          const Task *task)
{
    size_t tasks = (size_t)ceil_div(count, VALUES_PER_TASK);
    Activating all = {*activation, values, count, task, xcalloc(tasks, sizeof(double))};
    parallel_for(tasks, activate_some, &all);
    double sum = 0;
    for (size_t i = 0; i < tasks; i++)
        sum += all.squares[i];
    free(all.squares);
    return sqrt(sum / (double)count);
}
