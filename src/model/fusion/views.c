// A layer that takes views reads and writes through the transposes and slices around it, which
// then have no readers. Its tensors are places in the dense buffers of its flows.
#include "layer/kind.h"
#include "layer/spec.h"
#include "model/fusion/fusion.h"
#include "model/index_map.h"

#include <string.h>

enum { MOST_MOVES = 16 };

// Whether it only moves or crops the elements of its input.
static bool is_move(const Step *step)
{
    if (!step || step->output == NOWHERE)
        return false;
    const Layer *layer = &step->layer;
    return (layer->kind == KIND_RESHAPE || layer->kind == KIND_PERMUTE ||
            layer->kind == KIND_REORDER) &&
           layer->activation.function == ACT_NONE && layer->inputs[0].type == layer->output.type;
}

static bool apply_move(const Step *move, IndexMap *map)
{
    const Tensor *input = &move->layer.inputs[0];
    Shape whole = {0};
    int order[AXIS_COUNT];
    for (Axis axis = 0; axis < AXIS_COUNT; axis++) {
        shape_append(&whole, input->before[axis] + input->size[axis] + input->after[axis]);
        order[axis] = (int)move->layer.order[axis];
    }
    if (move->layer.kind == KIND_PERMUTE)
        return index_map_transpose(map, &whole, order);
    return index_map_slice(map, &whole, AXIS_F, input->before[AXIS_F], input->size[AXIS_F]);
}

// Kernels are quick where a row's elements are neighbours, or in a matmul's operand a column's.
static bool set_view(const IndexMap *map, Tensor *tensor, bool may_transpose)
{
    Tensor view = *tensor;
    if (!index_map_to_view(map, &view))
        return false;
    Strides strides = tensor_strides(&view);
    if (strides.pitch[AXIS_X] != 1 && !(may_transpose && strides.pitch[AXIS_Y] == 1))
        return false;
    *tensor = view;
    return true;
}

// From as far back as a view can reach.
static void read_through_moves(Fusion *fusion, Step *step, int input)
{
    const Step *moves[MOST_MOVES];
    int count = 0;
    for (const Step *move = fusion_producer_of(fusion, step->inputs[input]);
         is_move(move) && count < MOST_MOVES; move = fusion_producer_of(fusion, move->inputs[0]))
        moves[count++] = move;
    bool operand = step->layer.kind == KIND_MATMUL && !layer_is_residual(&step->layer, input);
    for (; count; count--) {
        const Step *first = moves[count - 1];
        IndexMap map = index_map_dense(tensor_count(&fusion_input_of(fusion, first, 0)->tensor));
        int left = count;
        while (left && apply_move(moves[left - 1], &map))
            left--;
        if (left || !set_view(&map, &step->layer.inputs[input], operand))
            continue;
        step->inputs[input] = first->inputs[0];
        while (count)
            fusion_note_nodes(step, moves[--count]);
        return;
    }
}

// `only_readers` has, for each flow with one reader, that step.
static void write_through_moves(Fusion *fusion, Step *step, const int *only_readers)
{
    Step *moves[MOST_MOVES];
    Tensor best = step->layer.output;
    IndexMap map = index_map_dense(tensor_count(&best));
    int taken = 0;
    for (int count = 0, flow = step->output; count < MOST_MOVES; flow = moves[count++]->output) {
        if (fusion->readers[flow] != 1 || fusion->network->flows.items[flow].kept)
            break;
        Step *move = moves[count] = &fusion->network->steps.items[only_readers[flow]];
        if (!is_move(move) || tensor_padded(&move->layer.inputs[0]) || !apply_move(move, &map))
            break;
        IndexMap places = index_map_inverse(&map);
        if (!move->view && set_view(&places, &best, false))
            taken = count + 1;
    }
    step->layer.output = best;
    for (int i = 0; i < taken; i++) {
        fusion_note_nodes(step, moves[i]);
        step->output = moves[i]->output;
        moves[i]->output = NOWHERE;
    }
}

// Every attention of a model converts the same mask to f32 for itself.
static void share_mask(const Fusion *fusion, Step *step, const Step **last)
{
    if (step->layer.kind != KIND_ATTENTION || step->layer.input_count <= ATTENTION_MASK)
        return;
    const Step *conversion = fusion_producer_of(fusion, step->inputs[ATTENTION_MASK]);
    if (!conversion || conversion->layer.kind != KIND_CHAIN)
        return;
    size_t bytes = (size_t)conversion->layer.input_count * sizeof *conversion->inputs;
    if (*last && memcmp((*last)->inputs, conversion->inputs, bytes) == 0 &&
        spec_equal(&(*last)->layer, &conversion->layer))
        step->inputs[ATTENTION_MASK] = (*last)->output;
    else
        *last = conversion;
}

void fusion_make_views(Fusion *fusion)
{
    Network *network = fusion->network;
    const Step *mask_conversion = NULL;
    fusion_count_readers(fusion);
    vector_each (step, &network->steps) {
        if (step->output == NOWHERE || !kind_of(&step->layer)->takes_views)
            continue;
        for (int i = 0; i < step->layer.input_count; i++)
            read_through_moves(fusion, step, i);
        share_mask(fusion, step, &mask_conversion);
    }
    fusion_count_readers(fusion);
    SCOPED int *only_readers = xcalloc(network->flows.count + 1, sizeof *only_readers);
    vector_each (step, &network->steps)
        for (int i = 0; step->output != NOWHERE && i < step->layer.input_count; i++)
            only_readers[step->inputs[i]] = (int)(step - network->steps.items);
    vector_each (step, &network->steps)
        if (step->output != NOWHERE && kind_of(&step->layer)->takes_views)
            write_through_moves(fusion, step, only_readers);
    fusion_count_readers(fusion);
}
