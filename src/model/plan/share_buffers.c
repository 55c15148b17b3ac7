#include "model/plan/passes.h"

typedef struct {
    VECTOR(Storage) buffers;
    Positions vacant;
} Shared;

// Zeros are written once, before the first inference, and kernels leave them alone. So a tensor
// with zeros shares only with its like.
static bool can_hold(const Storage *buffer, const Storage *tensor)
{
    if (form_has_zeros(&buffer->form) || form_has_zeros(&tensor->form))
        return tensor_equal(&buffer->form, &tensor->form);
    return true;
}

// The smallest that is large enough, or else the largest, which then grows.
static bool fits_better(const Storage *buffer, const Storage *other, size_t bytes)
{
    if (buffer->bytes >= bytes && other->bytes >= bytes)
        return buffer->bytes < other->bytes;
    return buffer->bytes > other->bytes;
}

static int take_buffer(Shared *shared, const Storage *tensor)
{
    Storage *buffers = shared->buffers.items;
    int *best = NULL;
    vector_each (vacant, &shared->vacant)
        if (!tensor->lasting && can_hold(&buffers[*vacant], tensor) &&
            (!best || fits_better(&buffers[*vacant], &buffers[*best], tensor->bytes)))
            best = vacant;
    if (!best) {
        vector_push(&shared->buffers, *tensor);
        return (int)shared->buffers.count - 1;
    }
    int taken = *best;
    *best = shared->vacant.items[--shared->vacant.count];
    if (buffers[taken].bytes < tensor->bytes)
        buffers[taken].bytes = tensor->bytes;
    return taken;
}

// Its inputs' buffers, and then its output's.
static int *buffer_at(Placement *placement, int position)
{
    return position < placement->choice.layer.input_count ? &placement->inputs[position]
                                                          : &placement->output;
}

// A tensor is live from its first writer, of which it may have several, to its last user.
void share_buffers(Schedule *schedule)
{
    size_t count = schedule->buffers.count;
    const Storage *tensors = schedule->buffers.items;
    SCOPED int *homes = xcalloc(count + 1, sizeof *homes), *uses = xcalloc(count + 1, sizeof *uses);
    SCOPED bool *written = xcalloc(count + 1, sizeof *written);
    Shared shared = {0};
    for (size_t i = 0; i < count; i++) {
        schedule->bytes_unshared += tensors[i].bytes;
        homes[i] = tensors[i].lasting ? take_buffer(&shared, &tensors[i]) : NOWHERE;
    }
    vector_each (placement, &schedule->placements)
        for (int i = 0; i <= placement->choice.layer.input_count; i++)
            uses[*buffer_at(placement, i)]++;

    vector_each (placement, &schedule->placements) {
        placement->adds_part = written[placement->output];
        written[placement->output] = true;
        if (homes[placement->output] == NOWHERE)
            homes[placement->output] = take_buffer(&shared, &tensors[placement->output]);
        for (int i = 0; i <= placement->choice.layer.input_count; i++) {
            int tensor = *buffer_at(placement, i);
            *buffer_at(placement, i) = homes[tensor];
            if (--uses[tensor] == 0 && !tensors[tensor].lasting)
                vector_push(&shared.vacant, homes[tensor]);
        }
    }
    vector_each (copy, &schedule->free_copies)
        for (int i = 0; i <= copy->placement.choice.layer.input_count; i++)
            *buffer_at(&copy->placement, i) = homes[*buffer_at(&copy->placement, i)];
    vector_each (output, &schedule->outputs)
        *output = *output == NOWHERE ? NOWHERE : homes[*output];

    vector_free(&schedule->buffers);
    vector_each (buffer, &shared.buffers) {
        schedule->bytes += buffer->bytes;
        vector_push(&schedule->buffers, *buffer);
    }
    vector_free(&shared.buffers);
    vector_free(&shared.vacant);
}
