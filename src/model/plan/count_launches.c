// The host queues a GPU's next launch while the last one runs, so an inference takes about as long
// as the slower of the two: its kernels, or its launches.
#include "model/plan/passes.h"

#include <math.h>

enum { FURTHER_SEARCHES = 3 };

// The search can only add costs up. So it minimises a mix of the two sums, and the mix is bisected
// towards the one at which they are equal.
int *search_plan(const Alternatives *all, const Task *task)
{
    int *best = NULL;
    double best_us = INFINITY, low = 0, high = 1, share = 0;
    for (int round = 0; round <= FURTHER_SEARCHES; round++, share = (low + high) / 2) {
        SCOPED int *picks = search_layouts(all, share, task);
        if (!picks) {
            free(best);
            return NULL;
        }
        double kernels_us = layouts_cost(all, 0, picks), launches_us = layouts_cost(all, 1, picks);
        if (!best || fmax(kernels_us, launches_us) < best_us) {
            best_us = fmax(kernels_us, launches_us);
            free(best);
            best = picks;
            picks = NULL;
        }
        if (round == 0 && launches_us <= kernels_us)
            break;
        *(launches_us > kernels_us ? &low : &high) = share;
    }
    return best;
}
