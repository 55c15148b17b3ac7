#include "model/warm_up.h"

#include "base/clock.h"
#include "base/number.h"
#include "worker/pool.h"

#include <pthread.h>
#include <stdatomic.h>

// A worker takes a moment to start, so it pays only for this much work that is left.
#define WORTHWHILE_SECONDS 4.0

enum { MOST_SPARES = 4, LAYERS_TO_JUDGE = 2 };

struct WarmUp {
    const Schedule *schedule;
    const GraphSettings *settings;
    atomic_long front, back; // the placement that the graph's worker has, and the spares' lowest
    double started;
    bool judged;
    VECTOR(pthread_t) spares;
};

WarmUp *warm_up_new(const Schedule *schedule, const GraphSettings *settings)
{
    WarmUp *warm_up = xmalloc(sizeof *warm_up);
    *warm_up = (WarmUp){schedule, settings, 0, (long)schedule->placements.count};
    return warm_up;
}

// Some drivers compile again at the first launch, so the layer is run too, on zeros.
static bool rehearse(LoadedGraph *graph, const Placement *placement, const Device *device,
                     Error *error)
{
    const Choice *choice = &placement->choice;
    Plan plan = {0};
    GraphLayer layer = {&choice->layer, &plan, placement->inputs, placement->output};
    bool ok = plan_make(choice->kernel, &choice->layer, device, &choice->config, &plan, error) &&
              loaded_graph_add_layer(graph, &layer, error);
    plan_free(&plan);
    return ok;
}

// A failure only ends this: the graph's worker meets it too, and reports it.
static void *build_ahead(void *context)
{
    WarmUp *warm_up = context;
    const Schedule *schedule = warm_up->schedule;
    LoadedGraph *graph = loaded_graph_new(warm_up->settings);
    Error unused;
    bool ok = true;
    vector_each (buffer, &schedule->buffers)
        ok = ok && loaded_graph_add_buffer(graph, buffer->bytes, &unused);
    for (long next; ok && (next = --warm_up->back) > warm_up->front;)
        ok = rehearse(graph, &schedule->placements.items[next], warm_up->settings->device, &unused);
    loaded_graph_free(graph);
    return NULL;
}

// Each spare worker holds a copy of the buffers and the weights.
static int64_t count_spares(const WarmUp *warm_up)
{
    const Device *device = warm_up->settings->device;
    double bytes = (double)warm_up->schedule->bytes;
    vector_each (placement, &warm_up->schedule->placements)
        bytes += 4.0 * sizeof(float) * (double)layer_weights_count(&placement->choice.layer);
    int64_t room = (int64_t)((double)device->global_memory_bytes / 2 / bytes);
    return min_i64(min_i64(room, (int64_t)worker_pool_size(device)) - 1, MOST_SPARES);
}

void warm_up_advance(WarmUp *warm_up, size_t position)
{
    warm_up->front = (long)position;
    if (position == 0)
        warm_up->started = clock_now();
    if (warm_up->judged || position < LAYERS_TO_JUDGE)
        return;
    double seconds_each = (clock_now() - warm_up->started) / (double)position;
    if (seconds_each * (double)(warm_up->schedule->placements.count - position) <
        WORTHWHILE_SECONDS)
        return;
    warm_up->judged = true;
    for (int64_t i = count_spares(warm_up); i > 0; i--) {
        pthread_t thread;
        if (pthread_create(&thread, NULL, build_ahead, warm_up) == 0)
            vector_push(&warm_up->spares, thread);
    }
}

void warm_up_free(WarmUp *warm_up)
{
    warm_up->front = (long)warm_up->schedule->placements.count;
    vector_each (thread, &warm_up->spares)
        pthread_join(*thread, NULL);
    vector_free(&warm_up->spares);
    free(warm_up);
}
