// A slice costs nothing when its readers read a place in its input's buffer, and a concatenation
// when its parts are written at their places in its own. Either way the tensors of one buffer move
// into another, whose other elements become their padding.
#include "model/plan/passes.h"

#include "layer/kind.h"

#include <inttypes.h>
#include <string.h>

// So that a long chain of concatenations isn't moved anew for each.
enum { MOST_MOVED = 256 };
// Kernels read neighbouring features by this many bytes.
enum { VECTOR_BYTES = 16 };

// All of one buffer goes to a place in another.
typedef struct {
    int from, to;
    Tensor whole, place; // the same elements, before and after
    bool among_pixels;   // what lies around its rows and columns isn't zeros
} BufferMove;

typedef VECTOR(BufferMove) BufferMoves;

typedef struct {
    Schedule *schedule;
    const Device *device;
    Positions *users; // for each buffer, the placements that read or write it
    bool *is_free;    // for each placement
} CopyRemoval;

static bool is_slice(const Layer *layer)
{
    return layer->kind == KIND_REORDER &&
           (layer->inputs[0].before[AXIS_F] || layer->inputs[0].after[AXIS_F]);
}

// Why the tensor can't lie at that place in a larger one, or NULL.
static char *why_not_alike(const Tensor *whole, const Tensor *place)
{
    if (whole->type != place->type)
        return xstrdup("it converts the type");
    if (whole->layout != place->layout)
        return xstrdup("it converts the layout");
    if (form_pads_pixels(whole) && !form_pads_pixels_alike(whole, place))
        return xstrdup("a part needs other zeros around its rows and columns than the whole has");
    int64_t first = place->before[AXIS_F], rest = place->size[AXIS_F] + place->after[AXIS_F];
    bool blocked = place->layout == LAYOUT_FSV16;
    int64_t unit = blocked                        ? FEATURE_BLOCK
                   : place->layout == LAYOUT_BYXF ? VECTOR_BYTES / type_bytes(place->type)
                                                  : 1;
    bool was_aligned = place->size[AXIS_F] % unit == 0;
    if (first % unit || (!blocked && was_aligned && rest % unit))
        return xasprintf("in %s a part must start at a multiple of %" PRId64 " features",
                         layout_names.names[place->layout], unit);
    return NULL;
}

bool slice_may_be_free(const Layer *layer)
{
    SCOPED char *obstacle =
        is_slice(layer) ? why_not_alike(&layer->output, &layer->inputs[0]) : NULL;
    return is_slice(layer) && !obstacle && layer->activation.function == ACT_NONE;
}

static int64_t extent_of(const Tensor *tensor, Axis axis)
{
    return tensor->before[axis] + tensor->size[axis] + tensor->after[axis];
}

// The elements lie without gaps, so that they may be taken in any shape.
static bool keeps_pitches(const BufferMove *move)
{
    Strides before = tensor_strides(&move->whole), after = tensor_strides(&move->place);
    bool same = !form_has_zeros(&move->whole);
    for (Axis axis = 0; axis < AXIS_COUNT; axis++)
        same = same && (move->whole.size[axis] == 1 || before.pitch[axis] == after.pitch[axis]);
    return same;
}

// For a tensor of another shape than the moved one.
static bool shift_tensor(Tensor *tensor, bool takes_views, int64_t offset)
{
    Strides strides = tensor_strides(tensor);
    if (!offset)
        return true;
    if (takes_views) {
        memcpy(tensor->view.pitch, strides.pitch, sizeof strides.pitch);
        tensor->view.offset = strides.offset + offset;
        return tensor->rank == AXIS_COUNT && tensor_complete_view(tensor, IGNORE_ERROR);
    }
    // Only the outermost axis can grow without moving a pitch.
    Axis axis = extent_of(tensor, AXIS_B) > 1 ? AXIS_B : AXIS_F;
    tensor->before[axis] += offset / strides.pitch[axis];
    return (tensor->layout == LAYOUT_BFYX || tensor->layout == LAYOUT_BF) &&
           offset % strides.pitch[axis] == 0;
}

static bool move_tensor(const BufferMove *move, bool takes_views, Tensor *tensor)
{
    const Tensor *whole = &move->whole, *place = &move->place;
    bool same_shape = !takes_views && tensor->layout == whole->layout;
    for (Axis axis = 0; axis < AXIS_COUNT; axis++)
        same_shape = same_shape && extent_of(tensor, axis) == extent_of(whole, axis);
    if (!same_shape) {
        Strides strides = tensor_strides(place);
        return keeps_pitches(move) &&
               shift_tensor(tensor, takes_views, strides_index(&strides, 0, 0, 0, 0));
    }
    for (Axis axis = 0; axis < AXIS_COUNT; axis++) {
        tensor->before[axis] += place->before[axis] - whole->before[axis];
        tensor->after[axis] += place->after[axis] - whole->after[axis];
    }
    return true;
}

static char *name_of(const Placement *placement)
{
    return placement->step ? xasprintf("'%s'", placement->name) : xstrdup("a reorder");
}

// Makes the moves in a copy of a placement, or says why they can't be made.
static char *move_user(const CopyRemoval *removal, const BufferMoves *moves, bool runs,
                       Placement *user)
{
    SCOPED char *name = name_of(user);
    const Choice before = user->choice;
    Layer *layer = &user->choice.layer;
    for (int i = 0; i <= layer->input_count; i++) {
        bool reads = i < layer->input_count;
        int *buffer = reads ? &user->inputs[i] : &user->output;
        vector_each (move, moves) {
            if (*buffer != move->from)
                continue;
            if (runs && reads && move->among_pixels)
                return xasprintf("%s reads a part too, and needs zeros around it", name);
            if (!move_tensor(move, kind_of(layer)->takes_views,
                             reads ? &layer->inputs[i] : &layer->output))
                return xasprintf("%s has a part in another shape, which padding can't place", name);
            *buffer = move->to;
        }
    }
    if (!user->step)
        user->variant = *layer;
    if (!runs || !user->step)
        return NULL;
    const Device *device = removal->device;
    if (!choice_fit_padding(&user->choice, device) ||
        verdict_priority(before.kernel, layer, device, NULL) >
            verdict_priority(before.kernel, &before.layer, device, NULL) ||
        choice_launches(&user->choice, device) > choice_launches(&before, device))
        return xasprintf("%s would lose its kernel, %s, or need another launch", name,
                         before.kernel->name);
    return NULL;
}

static char *why_fixed(const CopyRemoval *removal, const BufferMove *move)
{
    const Storage *storage = &removal->schedule->buffers.items[move->from];
    if (storage->lasting)
        return xasprintf("a part is %s of the model, which has a buffer of its own",
                         storage->source == NOWHERE ? "an output" : "an input or a constant");
    if (removal->users[move->from].count > MOST_MOVED)
        return xasprintf("more than %d layers use a part", MOST_MOVED);
    if ((size_t)tensor_bytes(&move->whole) != storage->bytes)
        return xstrdup("a part already lies in another tensor");
    return why_not_alike(&move->whole, &move->place);
}

static void add_user(Positions *users, int position)
{
    for (size_t i = 0; users->count <= MOST_MOVED && i < users->count; i++)
        if (users->items[i] == position)
            return;
    vector_push(users, position);
}

// All of them, or none.
static char *make_moves(CopyRemoval *removal, const BufferMoves *moves, int copy)
{
    Placement *placements = removal->schedule->placements.items;
    SCOPED Positions users = {0};
    vector_each (move, moves) {
        char *obstacle = why_fixed(removal, move);
        if (obstacle)
            return obstacle;
        vector_each (user, &removal->users[move->from])
            vector_push(&users, *user);
    }
    SCOPED VECTOR(Placement) moved = {0};
    vector_each (user, &users) {
        vector_push(&moved, placements[*user]);
        char *obstacle = move_user(removal, moves, *user != copy && !removal->is_free[*user],
                                   &moved.items[moved.count - 1]);
        if (obstacle)
            return obstacle;
    }
    for (size_t i = 0; i < users.count; i++) {
        placements[users.items[i]] = moved.items[i];
        add_user(&removal->users[moves->items[0].to], users.items[i]);
    }
    return NULL;
}

// Parts that already lie together, such as the slices of one tensor, move as one.
static char *list_parts(const Placement *concat, BufferMoves *moves)
{
    const Layer *layer = &concat->choice.layer;
    Axis axis = layer->axis;
    int64_t first = 0, total = layer->output.size[axis];
    for (int i = 0; i < layer->input_count;) {
        BufferMove move = {concat->inputs[i], concat->output, layer->inputs[i], layer->output,
                           axis >= AXIS_Y};
        Tensor *whole = &move.whole;
        for (i++; axis < AXIS_Y && whole->after[axis] && i < layer->input_count; i++) {
            Tensor next = *whole;
            next.before[axis] += whole->size[axis];
            next.size[axis] = layer->inputs[i].size[axis];
            next.after[axis] -= next.size[axis];
            if (concat->inputs[i] != move.from || !tensor_equal(&next, &layer->inputs[i]))
                break;
            whole->size[axis] += next.size[axis];
            whole->after[axis] = next.after[axis];
        }
        bool taken = whole->before[AXIS_B] || whole->after[AXIS_B] || whole->before[AXIS_F] ||
                     whole->after[AXIS_F];
        vector_each (other, moves)
            taken = taken || other->from == move.from;
        if (taken)
            return xstrdup("a part already lies in another tensor, or is used twice");
        move.place.size[axis] = whole->size[axis];
        move.place.before[axis] += first;
        first += whole->size[axis];
        move.place.after[axis] += total - first;
        vector_push(moves, move);
    }
    return NULL;
}

static char *remove_copy(CopyRemoval *removal, int position)
{
    const Placement *copy = &removal->schedule->placements.items[position];
    const Layer *layer = &copy->choice.layer;
    if (layer->activation.function != ACT_NONE)
        return xstrdup("it applies an activation");
    SCOPED BufferMoves moves = {0};
    char *obstacle = layer->kind == KIND_CONCAT ? list_parts(copy, &moves) : NULL;
    if (layer->kind != KIND_CONCAT)
        vector_push(&moves,
                    (BufferMove){copy->output, copy->inputs[0], layer->output, layer->inputs[0]});
    return obstacle ? obstacle : make_moves(removal, &moves, position);
}

void free_copies(Schedule *schedule, const Device *device)
{
    size_t count = schedule->placements.count, kept = 0;
    Placement *placements = schedule->placements.items;
    SCOPED Positions *users = xcalloc(schedule->buffers.count + 1, sizeof *users);
    SCOPED bool *is_free = xcalloc(count + 1, sizeof *is_free);
    CopyRemoval removal = {schedule, device, users, is_free};
    for (int i = 0; i < (int)count; i++) {
        add_user(&users[placements[i].output], i);
        for (int input = 0; input < placements[i].choice.layer.input_count; input++)
            add_user(&users[placements[i].inputs[input]], i);
    }
    for (int i = 0; i < (int)count; i++) {
        const Step *step = placements[i].step;
        if (!step || (step->layer.kind != KIND_CONCAT && !is_slice(&step->layer)))
            continue;
        SCOPED char *obstacle = remove_copy(&removal, i);
        is_free[i] = !obstacle;
        placements[i].copying =
            obstacle ? xasprintf("copies, since %s", obstacle)
            : is_slice(&step->layer)
                ? xstrdup("costs nothing, since its readers read their part of its input")
                : xstrdup("costs nothing, since its parts are written in place");
    }
    for (size_t i = 0; i < count; i++) {
        if (is_free[i])
            vector_push(&schedule->free_copies, (FreeCopy){placements[i], kept});
        else
            placements[kept++] = placements[i];
    }
    schedule->placements.count = kept;
    for (size_t i = 0; i < schedule->buffers.count; i++)
        vector_free(&users[i]);
}
