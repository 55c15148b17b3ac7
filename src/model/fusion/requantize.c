#include "model/fusion/quantized.h"

#include "layer/quantized.h"

static Step *sole_producer(const Fusion *fusion, int flow)
{
    Step *host = fusion_producer_of(fusion, flow);
    bool shared = fusion->readers[flow] > 1 || fusion->network->flows.items[flow].kept;
    return host && !shared && layer_is_quantized(&host->layer) ? host : NULL;
}

// A constant for each column, or one for all, becomes one for each of the rows' features.
static bool fit_constant(const Fusion *fusion, Step *step, const Tensor *rows)
{
    Flow *constant = fusion_input_of(fusion, step, 1);
    Tensor *second = &step->layer.inputs[1];
    int64_t count = tensor_count(second), last = second->size[second->rank == 2 ? AXIS_F : AXIS_X];
    if (constant->origin != FLOW_CONSTANT || constant->from_host ||
        !fusion_same_size(&step->layer.inputs[0], &step->layer.output) ||
        (count > 1 && (count != rows->size[AXIS_F] || last != count ||
                       step->layer.output.size[second->rank == 2 ? AXIS_F : AXIS_X] != count)))
        return false;
    constant->tensor = *second = (Tensor){second->type, LAYOUT_BF, 2, {1, count, 1, 1}};
    return true;
}

Step *fusion_move_before_view(Fusion *fusion, Step *step)
{
    Step *view = fusion_producer_of(fusion, step->inputs[0]);
    Step *host = view && view->view ? sole_producer(fusion, view->inputs[0]) : NULL;
    if (!host || host->layer.kind != KIND_FC || fusion->readers[view->output] > 1 ||
        fusion_input_of(fusion, step, 0)->kept)
        return step;
    Tensor rows = view->layer.inputs[0];
    if (step->view) {
        step->inputs[0] = view->inputs[0];
        step->layer.inputs[0] = rows;
        view->output = NOWHERE;
        return step;
    }
    if (step->layer.kind != KIND_ACTIVATION &&
        (step->layer.kind != KIND_ELTWISE || !fit_constant(fusion, step, &rows)))
        return step;
    Step moved = *step;
    *step = *view;
    step->inputs[0] = view->output;
    step->output = moved.output;
    moved.inputs[0] = view->inputs[0];
    moved.output = view->output;
    moved.layer.inputs[0] = moved.layer.output = rows;
    fusion->network->flows.items[moved.output].tensor = rows;
    *view = moved;
    return view;
}

// A residual has the output's type, so it must be there in those bytes too.
static bool take_residual_bytes(Fusion *fusion, Step *host, DataType type)
{
    ByteSource source = fusion_input_of(fusion, host, 1)->bytes;
    if (!source.exists || source.dynamic || fusion->producers[source.flow] == NOWHERE)
        return false;
    const Tensor *bytes = &fusion->network->flows.items[source.flow].tensor;
    if (bytes->type != type || !fusion_same_size(bytes, &host->layer.inputs[1]))
        return false;
    fusion->readers[host->inputs[1]]--;
    fusion->readers[host->inputs[1] = source.flow]++;
    host->layer.inputs[1].type = type;
    host->quantization.second = source.quantization;
    return true;
}

static void fuse_quantize(Fusion *fusion, Step *step)
{
    DataType type = step->layer.output.type;
    Step *host = sole_producer(fusion, step->inputs[0]);
    if (!host || step->layer.dynamic || type_is_integer(step->layer.inputs[0].type) ||
        !type_is_integer(type) ||
        (host->layer.kind == KIND_CONV_ELTWISE && !take_residual_bytes(fusion, host, type)))
        return;
    host->layer.output.type = type;
    host->quantization.output = step->quantization.output;
    fusion_absorb(fusion, host, step);
}

static void fuse_quantized_residual(Fusion *fusion, Step *step)
{
    Layer sum = step->layer;
    StepQuantization own = step->quantization;
    if (sum.output.type != sum.inputs[0].type || !fusion_same_size(&sum.inputs[0], &sum.inputs[1]))
        return;
    for (int input = 0; input < 2; input++) {
        Step *host = sole_producer(fusion, step->inputs[input]);
        if (!host || host->layer.kind != KIND_CONV || host->layer.dynamic ||
            host->layer.transposed || host->layer.activation.function != ACT_NONE)
            continue;
        // The sum may read the bytes with another scale or zero point than they were written with.
        Quantization written = host->quantization.output, read = input ? own.second : own.input;
        if (!written.fixed || !read.fixed || written.scale != read.scale ||
            written.zero != read.zero)
            continue;
        fusion_join_residual(fusion, host, step, input);
        step->layer.activation = sum.activation;
        step->quantization.rounds_middle = true;
        step->quantization.middle = written;
        step->quantization.second = input ? own.input : own.second;
        step->quantization.output = own.output;
        return;
    }
}

void fuse_quantize_steps(Fusion *fusion)
{
    vector_each (step, &fusion->network->steps)
        if (step->output != NOWHERE && step->layer.kind == KIND_QUANTIZE)
            fuse_quantize(fusion, step);
    vector_each (step, &fusion->network->steps)
        if (step->output != NOWHERE && step->layer.kind == KIND_QUANTIZE_ELTWISE)
            fuse_quantized_residual(fusion, step);
}
