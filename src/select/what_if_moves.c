#include "select/what_if_moves.h"

#include "base/number.h"
#include "layer/kind.h"

#include <math.h>
#include <string.h>

enum { COST_STORAGE = 1, COST_TYPE = 2, COST_MEANING = 4, COST_DEVICE = 6, MOST_LITERALS = 12 };
enum { ROOMY_GROUP = 1 << 16, ROOMY_LOCAL_MEMORY = 1 << 24 };

typedef enum { OUTPUT_SIDE = 1, INPUT_SIDE, BOTH_SIDES } Sides;

typedef struct {
    const Kernel *kernel;
    const Situation *from;
    Situation next; // a copy of `from` for the next move to change
    MoveVisitor *visit;
    void *context;
} MoveGenerator;

// Offers `next`, and makes it a fresh copy again.
static void offer(MoveGenerator *moves, double cost)
{
    Layer *layer = &moves->next.layer;
    const Layer *old = &moves->from->layer;
    for (int i = 1; i < layer->input_count; i++)
        if (layer_is_residual(layer, i) && pair_is_unit(layer->stride2))
            layer->inputs[i].size[AXIS_B] = 0; // so that it follows the output
    if (layer->in_place)
        layer->inputs[1] = layer->output, layer->inputs[1].size[AXIS_B] = 0;
    moves->next.cost += cost;
    if (layer_complete(layer, IGNORE_ERROR) &&
        (kind_of(layer)->output_rank != OUTPUT_RANK_2 || layer->output.rank <= old->output.rank))
        moves->visit(&moves->next, moves->context);
    moves->next = *moves->from;
}

// Whether the kernel takes the type or layout on the sides that a move gives it to.
static bool takes(const MoveGenerator *moves, Sides sides, KeyPart input, KeyPart output,
                  unsigned member)
{
    const uint64_t *sets = moves->kernel->key.sets;
    return (!(sides & INPUT_SIDE) || sets[input] & WIDE_BIT(member)) &&
           (!(sides & OUTPUT_SIDE) || sets[output] & WIDE_BIT(member));
}

static void move_types(MoveGenerator *moves)
{
    Layer *layer = &moves->next.layer;
    for (DataType type = 0; type < TYPE_COUNT; type++) {
        for (Sides sides = BOTH_SIDES; sides; sides--) {
            if (!takes(moves, sides, KEY_INPUT_TYPES, KEY_OUTPUT_TYPES, type))
                continue;
            for (int i = 0; i < layer->input_count && sides & INPUT_SIDE; i++)
                layer->inputs[i].type = i && i == kind_of(layer)->index_input ? TYPE_I32 : type;
            if (sides & OUTPUT_SIDE)
                layer->output.type = type;
            offer(moves, COST_TYPE + (sides != BOTH_SIDES) + type_is_integer(type));
        }
    }
}

static void move_layouts(MoveGenerator *moves)
{
    Layer *layer = &moves->next.layer;
    for (Layout layout = 0; layout < LAYOUT_ANY; layout++) {
        for (Sides sides = BOTH_SIDES; sides; sides--) {
            if (!takes(moves, sides, KEY_INPUT_LAYOUTS, KEY_OUTPUT_LAYOUTS, layout))
                continue;
            for (int i = 0; i < layer->input_count; i++)
                if (sides & (layer_is_residual(layer, i) ? OUTPUT_SIDE : INPUT_SIDE))
                    layer->inputs[i].layout = layout;
            if (sides & OUTPUT_SIDE)
                layer->output.layout = layout;
            offer(moves, COST_STORAGE + (sides != BOTH_SIDES) * 0.5);
        }
    }
}

static void move_padding(MoveGenerator *moves)
{
    Layer *layer = &moves->next.layer;
    Tensor *input = &layer->inputs[0];
    for (Sides sides = OUTPUT_SIDE; sides <= BOTH_SIDES; sides++) {
        for (int i = 0; i < layer->input_count && sides & INPUT_SIDE; i++)
            tensor_unpad(&layer->inputs[i]);
        if (sides & OUTPUT_SIDE)
            tensor_unpad(&layer->output);
        offer(moves, COST_STORAGE * (sides == BOTH_SIDES ? 2 : 1));
    }
    if (kind_of(layer)->takes_views) {
        for (int i = 0; i < layer->input_count; i++)
            layer->inputs[i].view = (StridedView){0};
        layer->output.view = (StridedView){0};
        offer(moves, COST_STORAGE);
    }
    // Just what the filter reads, and then more at the end, for kernels that read whole blocks.
    for (int64_t extra = 0; extra <= 32 && layer_is_convolution(layer);
         extra = extra ? 2 * extra : 1) {
        tensor_unpad(input);
        input->before[AXIS_Y] = layer->window.pad_before.y;
        input->before[AXIS_X] = layer->window.pad_before.x;
        input->after[AXIS_Y] = layer->window.pad_after.y + extra;
        input->after[AXIS_X] = layer->window.pad_after.x + extra;
        offer(moves, COST_STORAGE + (double)extra / 32);
    }
}

// Turns off one of the things that make a layer unusual. Returns false past the last.
static bool simplify(Layer *layer, int which)
{
    static const Pair unit = {1, 1};
    // clang-format off
    switch (which) {
    case 0: layer->window.stride = unit; break;
    case 1: layer->window.dilation = unit; break;
    case 2: layer->groups = 1; break;
    case 3: layer->split = 1; break;
    case 4: layer->transposed = false, layer->extra = (Pair){0, 0}; break;
    case 5: layer->scaled = false, layer->zero_points = 0; break;
    case 6: layer->stride2 = unit; break;
    case 7: layer->in_place = false; break;
    case 8: layer->activation = (Activation){ACT_NONE}; break;
    case 9: layer->ceil_mode = false; break;
    case 10: layer->quantized = layer->weights_zp = layer->dynamic = false; break;
    default: return false;
    }
    // clang-format on
    return true;
}

static void move_features(MoveGenerator *moves)
{
    Layer *layer = &moves->next.layer;
    for (int which = 0; simplify(layer, which); which++)
        offer(moves, COST_MEANING);
    for (BiasForm bias = BIAS_NONE; bias <= BIAS_PER_OUTPUT && layer_has_weights(layer); bias++) {
        layer->bias = bias;
        offer(moves, COST_TYPE + (bias == BIAS_PER_OUTPUT));
    }
    if (layer_is_convolution(layer) && layer->groups * layer->split > 1) {
        int64_t groups = layer->groups;
        layer->groups = layer->split;
        layer->split = groups;
        offer(moves, COST_STORAGE);
    }
    if (kind_of(layer)->broadcasts) {
        layer->window.stride = layer->stride2 = (Pair){1, 1};
        for (int i = 0; i < layer->input_count; i++)
            memcpy(layer->inputs[i].size, layer->output.size, sizeof layer->output.size);
        offer(moves, COST_MEANING);
    }
    for (int i = 0; i < layer->input_count; i++)
        layer->inputs[i].size[AXIS_B] = 1;
    offer(moves, COST_MEANING);
}

static void move_device(MoveGenerator *moves)
{
    Device *device = &moves->next.device;
    for (Capability capability = 0; capability < CAPABILITY_COUNT; capability++) {
        if (!device_has(device, capability)) {
            device->capabilities |= BIT(capability);
            offer(moves, COST_DEVICE);
        }
    }
    device->type = device->type == DEVICE_GPU ? DEVICE_CPU : DEVICE_GPU;
    offer(moves, COST_DEVICE);
    moves->next = moves_make_room(moves->from);
    offer(moves, 0);
}

Situation moves_make_room(const Situation *from)
{
    Situation roomy = *from;
    Device *device = &roomy.device;
    device->local_memory_bytes = max_i64(device->local_memory_bytes, ROOMY_LOCAL_MEMORY);
    moves_set_group_size(device, max_i64(device->max_work_group_size, ROOMY_GROUP));
    roomy.cost += COST_DEVICE;
    return roomy;
}

void moves_set_group_size(Device *device, int64_t size)
{
    device->max_work_group_size = size;
    for (size_t i = 0; i < COUNT_OF(device->max_work_item_sizes); i++)
        device->max_work_item_sizes[i] = size;
}

void moves_of_storage(const Kernel *kernel, const Situation *from, MoveVisitor *visit,
                      void *context)
{
    MoveGenerator moves = {kernel, from, *from, visit, context};
    if (!from->keeps_maths)
        move_types(&moves);
    move_layouts(&moves);
    move_padding(&moves);
    if (from->keeps_maths)
        return;
    move_features(&moves);
    move_device(&moves);
}

static void add_number(Numbers *numbers, int64_t number)
{
    vector_each (known, numbers)
        if (*known == number)
            return;
    vector_push(numbers, number);
}

static Numbers literals_of(const Kernel *kernel)
{
    Numbers literals = {0};
    SCOPED Numbers written = kernel_constraint_numbers(kernel);
    add_number(&literals, 1);
    vector_each (number, &written)
        if (*number > 0 && *number <= 1 << 16 && literals.count < MOST_LITERALS)
            add_number(&literals, *number);
    for (int64_t usual = 2; usual <= 64; usual *= 2)
        add_number(&literals, usual);
    return literals;
}

typedef enum {
    SIZE_BATCH,
    SIZE_INPUTS,
    SIZE_OUTPUTS,
    SIZE_FEATURES,
    SIZE_ROWS,
    SIZE_COLUMNS,
    SIZE_SIDES,
    SIZE_COUNT
} Size;

static void move_size(MoveGenerator *moves, Size which, const Numbers *literals)
{
    static const Axis axes[SIZE_COUNT] = {AXIS_B, AXIS_F, AXIS_F, AXIS_F, AXIS_Y, AXIS_X, AXIS_X};
    Layer *layer = &moves->next.layer;
    Axis axis = axes[which];
    int64_t old = (which == SIZE_OUTPUTS ? &layer->output : &layer->inputs[0])->size[axis];
    SCOPED Numbers sizes = {0};
    vector_each (literal, literals) {
        add_number(&sizes, *literal);
        add_number(&sizes, round_up(old, *literal));
        add_number(&sizes, round_up(old, *literal * layer_total_groups(layer)));
    }
    vector_each (size, &sizes) {
        for (int i = 0; i < layer->input_count && which != SIZE_OUTPUTS; i++) {
            layer->inputs[i].size[axis] = *size;
            if (which == SIZE_SIDES)
                layer->inputs[i].size[AXIS_Y] = *size;
        }
        if (which == SIZE_OUTPUTS || which == SIZE_FEATURES)
            layer->output.size[AXIS_F] = *size;
        if (which == SIZE_FEATURES && layer->groups == old && old > 1)
            layer->groups = *size;
        offer(moves,
              COST_MEANING + fabs(log2((double)*size / (double)old)) + (which == SIZE_FEATURES));
    }
}

static void move_filter(MoveGenerator *moves)
{
    Layer *layer = &moves->next.layer;
    Window *window = &layer->window;
    for (int64_t size = 1; size <= 7; size++) {
        // A constraint often wants several things at once, which no single change would bring
        // closer; whatever was simplified in vain is put back afterwards.
        for (int plain = 0; plain <= 1; plain++) {
            for (int which = 0; plain && simplify(layer, which); which++)
                continue;
            window->size = (Pair){size, size};
            window->pad_before = window->pad_after = (Pair){(size - 1) / 2, (size - 1) / 2};
            offer(moves, COST_MEANING * (1 + plain) + 1);
        }
    }
    for (int64_t pad = 0; pad <= 1; pad++) {
        window->pad_before = window->pad_after = (Pair){pad, pad};
        offer(moves, COST_MEANING);
    }
    *window =
        (Window){{layer->inputs[0].size[AXIS_Y], layer->inputs[0].size[AXIS_X]}, {1, 1}, {1, 1}};
    offer(moves, 2 * COST_MEANING); // a filter that covers the whole input
    window->stride = (Pair){2, 2};
    offer(moves, COST_MEANING);
    // One group for each feature, with enough of them to count as depthwise if need be.
    for (int form = 0; form < 4 && layer_is_convolution(layer); form++) {
        int64_t features = round_up(layer->inputs[0].size[AXIS_F], form & 1 ? FEATURE_BLOCK : 1);
        layer->inputs[0].size[AXIS_F] = layer->output.size[AXIS_F] = features;
        layer->groups = form & 2 ? 1 : features;
        layer->split = form & 2 ? features : 1;
        offer(moves, COST_MEANING + 1 + form);
    }
}

void moves_of_shape(const Kernel *kernel, const Situation *from, MoveVisitor *visit, void *context)
{
    MoveGenerator moves = {kernel, from, *from, visit, context};
    SCOPED Numbers literals = literals_of(kernel);
    for (Size which = 0; which < SIZE_COUNT; which++)
        if (layer_has_weights(&from->layer) || (which != SIZE_OUTPUTS && which != SIZE_FEATURES))
            move_size(&moves, which, &literals);
    if (kind_of(&from->layer)->windowed)
        move_filter(&moves);
}
