#include "model/fusion.h"

#include "model/fold.h"
#include "model/range.h"

#include <math.h>

typedef struct {
    Network *network;
    int *producers, *readers; // for each flow: a step, and a count
    bool failed;
    Error *error;
} Fusion;

static Step *producer_of(const Fusion *fusion, int flow)
{
    int step = fusion->producers[flow];
    return step == NOWHERE ? NULL : &fusion->network->steps.items[step];
}

// What made the flow's elements, through a change of shape.
static Step *origin_of(const Fusion *fusion, int flow)
{
    Step *step = producer_of(fusion, flow);
    return step && step->view ? producer_of(fusion, step->inputs[0]) : step;
}

static Flow *input_of(const Fusion *fusion, const Step *step, int input)
{
    return &fusion->network->flows.items[step->inputs[input]];
}

static bool same_size(const Tensor *a, const Tensor *b)
{
    Shape first = shape_of_tensor(a), second = shape_of_tensor(b);
    return shape_equal(&first, &second);
}

static bool is_eltwise(const Step *step, LayerMode mode)
{
    return step && step->layer.kind == KIND_ELTWISE && step->layer.mode == mode;
}

// Whether it multiplies by, or adds, a constant for each feature or one for all.
static bool is_scale_or_shift(const Fusion *fusion, const Step *step)
{
    if (!is_eltwise(step, MODE_SUM) && !is_eltwise(step, MODE_PROD))
        return false;
    const Flow *second = input_of(fusion, step, 1);
    return second->origin == FLOW_CONSTANT && !second->from_host &&
           tensor_count(&second->tensor) == second->tensor.size[AXIS_F] &&
           same_size(&step->layer.inputs[0], &step->layer.output);
}

// Why the flow's producer can't take on more work for the flow's reader, or NULL.
static const char *obstacle(const Fusion *fusion, int flow)
{
    const Step *producer = producer_of(fusion, flow);
    if (producer->view)
        return "a change of shape lies between them";
    if (fusion->readers[flow] > 1)
        return "other layers read its output too";
    if (fusion->network->flows.items[flow].kept)
        return "its output is needed as it is";
    return producer->layer.activation.function == ACT_NONE ? NULL : "it ends in an activation";
}

static void explain(const Fusion *fusion, Step *step, const Step *host, const char *reason)
{
    if (!host) {
        strings_printf(&step->unfused, "not fused: no layer computes its input");
    } else if (host->nodes.items[0] != step->nodes.items[0]) {
        const Node *node = &fusion->network->graph->nodes.items[host->nodes.items[0]];
        strings_printf(&step->unfused, "not fused into the %s '%.255s': %s",
                       kind_names.names[host->layer.kind], node->name, reason);
    }
}

// settle_nodes drops the repeats.
static void take_nodes(Step *host, const Step *step)
{
    vector_each (node, &step->nodes)
        vector_push(&host->nodes, *node);
}

static int compare_nodes(const void *a, const void *b)
{
    return *(const int *)a - *(const int *)b;
}

static void settle_nodes(Positions *nodes)
{
    vector_sort(nodes, compare_nodes);
    size_t kept = 0;
    vector_each (node, nodes)
        if (!kept || nodes->items[kept - 1] != *node)
            nodes->items[kept++] = *node;
    nodes->count = kept;
}

// The host, which has taken on the step's work, gives its output too.
static void absorb(Fusion *fusion, Step *host, Step *step)
{
    take_nodes(host, step);
    host->output = step->output;
    fusion->producers[host->output] = (int)(host - fusion->network->steps.items);
    step->output = NOWHERE;
}

static void fuse_activation(Fusion *fusion, Step *step)
{
    Step *host = origin_of(fusion, step->inputs[0]);
    const char *reason = host ? obstacle(fusion, step->inputs[0]) : NULL;
    if (!host || reason) {
        explain(fusion, step, host, reason);
        return;
    }
    host->layer.activation = step->layer.activation;
    absorb(fusion, host, step);
}

// Applies the function to each row of `array` and that row's value in `list`. Either may have one
// row for all.
static void combine_rows(Fusion *fusion, Array *array, int64_t rows, Array list,
                         FoldFunction function)
{
    Array old = *array;
    old.shape = (Shape){2, {rows, array_count(&old) / rows}};
    list.shape = (Shape){2, {array_count(&list), 1}};
    shape_broadcast(&old.shape, &list.shape, &array->shape);
    fusion->failed = fusion->failed || !fold_combine(&fusion->network->pool, &old, &list, function,
                                                     array, fusion->error);
}

static void fold_into_weights(Fusion *fusion, Step *host, const Step *step)
{
    Array values = input_of(fusion, step, 1)->constant;
    int64_t features = host->layer.output.size[AXIS_F];
    bool scales = step->layer.mode == MODE_PROD;
    if (scales)
        combine_rows(fusion, &host->weights, features, values, fold_multiply);
    if (!scales && host->layer.bias == BIAS_NONE) {
        host->layer.bias = BIAS_PER_FEATURE;
        host->bias = (Array){{1, {features}}};
        fusion->failed =
            fusion->failed || !array_allocate(&fusion->network->pool, &host->bias, fusion->error);
    }
    if (host->layer.bias != BIAS_NONE)
        combine_rows(fusion, &host->bias, features, values, scales ? fold_multiply : fold_add);
}

static void fold_into_constant(Fusion *fusion, Step *host, const Step *step)
{
    Flow *flow = input_of(fusion, host, 1);
    combine_rows(fusion, &flow->constant, array_count(&flow->constant),
                 input_of(fusion, step, 1)->constant,
                 step->layer.mode == MODE_PROD ? fold_multiply : fold_add);
    flow->tensor.size[AXIS_F] = host->layer.inputs[1].size[AXIS_F] = array_count(&flow->constant);
}

static const char *const no_weights = "it has no weights or bias to take this";
static const char *const out_of_range = "its constant is too large or too small to move there";

static const char *join_weights(Fusion *fusion, Step *host, const Step *step)
{
    Network *network = fusion->network;
    const Array *values = &input_of(fusion, step, 1)->constant;
    if (!range_is_moderate(network, values) || !range_is_moderate(network, &host->bias) ||
        (step->layer.mode == MODE_PROD &&
         !range_allows_product(network, &host->weights, host->layer.output.size[AXIS_F], values,
                               true)))
        return out_of_range;
    fold_into_weights(fusion, host, step);
    return NULL;
}

static bool fits_constant(Fusion *fusion, const Step *host, const Step *step)
{
    Network *network = fusion->network;
    const Array *own = &input_of(fusion, host, 1)->constant;
    const Array *values = &input_of(fusion, step, 1)->constant;
    if (!range_is_moderate(network, own) || !range_is_moderate(network, values))
        return false;
    if (host->layer.mode == MODE_PROD)
        return range_allows_product(network, own, array_count(own), values, false);
    double shift = range_of(network, own).most, other = range_of(network, values).most;
    return step->layer.mode == MODE_PROD ? shift * other <= range_largest_shift(network->type)
                                         : shift + other <= range_of_type(network->type).most;
}

// Any chain of scales and shifts is one scale and then one shift.
static const char *join_chain(Fusion *fusion, Step *host, const Step *step)
{
    if (!host || !is_scale_or_shift(fusion, host) || obstacle(fusion, step->inputs[0]))
        return no_weights;
    Step *scale =
        host->layer.mode == step->layer.mode ? NULL : producer_of(fusion, host->inputs[0]);
    if (host->layer.mode != step->layer.mode &&
        (host->layer.mode == MODE_PROD || !is_eltwise(scale, MODE_PROD) ||
         !is_scale_or_shift(fusion, scale) || obstacle(fusion, host->inputs[0])))
        return no_weights;
    if (!fits_constant(fusion, host, step) || (scale && !fits_constant(fusion, scale, step)))
        return out_of_range;
    if (scale) {
        fold_into_constant(fusion, scale, step);
        take_nodes(scale, step);
    }
    fold_into_constant(fusion, host, step);
    return NULL;
}

static void fuse_scale_or_shift(Fusion *fusion, Step *step)
{
    Step *host = origin_of(fusion, step->inputs[0]);
    const char *reason = host ? obstacle(fusion, step->inputs[0]) : NULL;
    if (!host || !layer_has_weights(&host->layer))
        reason = join_chain(fusion, host, step);
    else if (host->layer.kind == KIND_CONV_ELTWISE)
        reason = "it already has a second input";
    else if (!reason)
        reason = join_weights(fusion, host, step);
    if (reason)
        explain(fusion, step, host, reason);
    else
        absorb(fusion, host, step);
}

static const char *residual_obstacle(const Fusion *fusion, const Step *step, const Step *host,
                                     int input)
{
    const Layer *sum = &step->layer;
    if (host->layer.kind == KIND_CONV_ELTWISE)
        return "it already has a second input";
    if (host->layer.transposed)
        return "it is transposed";
    if (!same_size(&sum->inputs[0], &sum->inputs[1]))
        return "the two inputs differ in shape";
    return obstacle(fusion, step->inputs[input]);
}

// The convolution takes the sum's place, where the other input is ready too.
static void join_residual(Fusion *fusion, Step *host, Step *step, int input)
{
    Step fused = *host, sum = *step;
    Layer *layer = &fused.layer;
    layer->kind = KIND_CONV_ELTWISE;
    layer->mode = sum.layer.mode;
    layer->inputs[1] = layer->output;
    layer->input_count = 2;
    fused.inputs[1] = sum.inputs[1 - input];
    *step = fused;
    *host = sum;
    absorb(fusion, step, host);
}

static void fuse_residual(Fusion *fusion, Step *step)
{
    for (int input = 0; input < 2; input++) {
        Step *host = origin_of(fusion, step->inputs[input]);
        if (!host || !layer_is_convolution(&host->layer))
            continue;
        const char *reason = residual_obstacle(fusion, step, host, input);
        if (!reason) {
            join_residual(fusion, host, step, input);
            return;
        }
        explain(fusion, step, host, reason);
    }
    if (!step->unfused.count && step->layer.mode == MODE_SUM && step->nodes.count == 1)
        strings_add(&step->unfused, "not fused: no convolution computes either input");
}

// The activation that x times this one is, or ACT_NONE.
static ActivationFunction gated_function(const Activation *gate)
{
    bool sixth = fabsf(gate->m * 6 - 1) < 1e-6F && gate->n == 0.5F;
    if (gate->function == ACT_HARD_SIGMOID && sixth)
        return ACT_HARD_SWISH;
    return gate->function == ACT_SIGMOID ? ACT_SWISH : ACT_NONE;
}

// Exporters spell swish as x times its sigmoid.
static void recognize_gate(Fusion *fusion, Step *step)
{
    for (int input = 0; input < 2 && is_eltwise(step, MODE_PROD); input++) {
        int flow = step->inputs[input];
        Step *gate = producer_of(fusion, flow);
        if (!gate || gate->layer.kind != KIND_ACTIVATION || gate->inputs[0] != step->inputs[!input])
            continue;
        ActivationFunction function = gated_function(&gate->layer.activation);
        if (function == ACT_NONE || fusion->readers[flow] > 1 ||
            input_of(fusion, step, input)->kept)
            continue;
        gate->layer.activation = (Activation){function};
        fusion->readers[gate->inputs[0]]--;
        absorb(fusion, gate, step);
        return;
    }
}

static void fuse(Fusion *fusion, Step *step)
{
    if (step->layer.kind == KIND_ACTIVATION)
        fuse_activation(fusion, step);
    else if (is_scale_or_shift(fusion, step))
        fuse_scale_or_shift(fusion, step);
    else if (is_eltwise(step, MODE_SUM) || is_eltwise(step, MODE_PROD))
        fuse_residual(fusion, step);
}

bool fusion_apply(Network *network, Error *error)
{
    size_t flows = network->flows.count;
    Fusion fusion = {network, xcalloc(flows + 1, sizeof(int)), xcalloc(flows + 1, sizeof(int)),
                     .error = error};
    for (size_t i = 0; i < flows; i++)
        fusion.producers[i] = NOWHERE;
    vector_each (step, &network->steps) {
        fusion.producers[step->output] = (int)(step - network->steps.items);
        for (int i = 0; i < step->layer.input_count; i++)
            fusion.readers[step->inputs[i]]++;
    }
    vector_each (step, &network->steps)
        recognize_gate(&fusion, step);
    vector_each (step, &network->steps)
        if (step->output != NOWHERE)
            fuse(&fusion, step);
    vector_each (step, &network->steps)
        settle_nodes(&step->nodes);
    free(fusion.producers);
    free(fusion.readers);
    return !fusion.failed;
}
