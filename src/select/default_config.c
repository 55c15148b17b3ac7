
#include "base/number.h"
#include "base/random.h"
#include "select/verdict.h"

typedef struct {
    const Kernel *kernel;
    const Layer *layer;
    const Device *device;
    Config config;
    int tries_left;
    int reach[MAX_TUNABLES + 1]; // the most steps that the tunables from each on can take
} FitSearch;

static bool fits(FitSearch *search)
{
    search->tries_left--;
    return verdict_config_fits(search->kernel, search->layer, search->device, &search->config,
                               NULL);
}

static int last_choice(const FitSearch *search, size_t tunable)
{
    return (int)search->kernel->tunables.items[tunable].values.count - 1;
}

// Tries the configurations exactly `steps` positions away, over the tunables from `first` on.
static bool try_at_distance(FitSearch *search, size_t first, int steps)
{
    if (steps == 0)
        return fits(search);
    for (size_t i = first; i < search->kernel->tunables.count && steps <= search->reach[i]; i++) {
        int start = search->config.choice[i],
            last = (int)min_i64(start + steps, last_choice(search, i));
        for (int choice = (int)max_i64(start - steps, 0); choice <= last && search->tries_left > 0;
             choice++) {
            search->config.choice[i] = (uint16_t)choice;
            if (choice != start && try_at_distance(search, i + 1, steps - abs(choice - start)))
                return true;
        }
        search->config.choice[i] = (uint16_t)start;
    }
    return false;
}

bool default_config_fit(const Kernel *kernel, const Layer *layer, const Device *device,
                        int most_tries, Config *config)
{
    FitSearch search = {kernel, layer, device, *config, most_tries};
    for (size_t i = kernel->tunables.count; i-- > 0;)
        search.reach[i] =
            search.reach[i + 1] +
            (int)max_i64(config->choice[i], last_choice(&search, i) - config->choice[i]);
    bool found = false;
    for (int steps = 0; !found && search.tries_left > 0 && steps <= search.reach[0]; steps++)
        found = try_at_distance(&search, 0, steps);
    int64_t count = config_count(kernel);
    Random random = {1};
    for (int i = 0; !found && count > most_tries && i < most_tries; i++) {
        search.config = config_at(kernel, random_between(&random, 0, count - 1));
        found = fits(&search);
    }
    if (found)
        *config = search.config;
    return found;
}
