#include "select/default_config.h"

#include "base/random.h"
#include "select/verdict.h"

// A space up to this size is searched whole; a larger one around the start, and then at random.
enum { MOST_TRIES = 3000 };

typedef struct {
    const Kernel *kernel;
    const Layer *layer;
    const Device *device;
    Config config;
    int tries_left;
} Search;

static bool fits(Search *search)
{
    search->tries_left--;
    return verdict_config_fits(search->kernel, search->layer, search->device, &search->config,
                               NULL);
}

// Tries the configurations exactly `steps` positions away, over the tunables from `first` on.
static bool try_at_distance(Search *search, size_t first, int steps)
{
    if (steps == 0)
        return fits(search);
    for (size_t i = first; i < search->kernel->tunables.count && search->tries_left > 0; i++) {
        int start = search->config.choice[i];
        int count = (int)search->kernel->tunables.items[i].values.count;
        for (int move = -steps; move <= steps; move++) {
            if (move == 0 || start + move < 0 || start + move >= count)
                continue;
            search->config.choice[i] = (uint16_t)(start + move);
            if (try_at_distance(search, i + 1, steps - abs(move)))
                return true;
        }
        search->config.choice[i] = (uint16_t)start;
    }
    return false;
}

bool default_config_settle(const Kernel *kernel, const Layer *layer, const Device *device,
                           Config *config)
{
    Search search = {kernel, layer, device, *config, MOST_TRIES};
    int64_t count = config_count(kernel);
    bool found = false;
    for (int steps = 0; !found && search.tries_left > 0 && MOST_TRIES - search.tries_left < count;
         steps++)
        found = try_at_distance(&search, 0, steps);
    Random random = {1};
    for (int i = 0; !found && count > MOST_TRIES && i < MOST_TRIES; i++) {
        search.config = config_at(kernel, random_between(&random, 0, count - 1));
        found = fits(&search);
    }
    if (found)
        *config = search.config;
    return found;
}
