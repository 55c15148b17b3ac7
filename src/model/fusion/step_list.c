#include "model/fusion/step_list.h"

void step_list_keep(StepList *list, const Step *step)
{
    list->positions[step->output] = (int)list->network->steps.count;
    vector_push(&list->network->steps, *step);
}

int step_list_add(StepList *list, Step step, const Positions *nodes)
{
    Shape shape = shape_of_tensor(&step.layer.output);
    vector_push(&list->network->flows, (Flow){shape_to_tensor(&shape, step.layer.output.type)});
    step.output = (int)list->network->flows.count - 1;
    step.nodes = (Positions){0};
    step.unfused = (Strings){0};
    for (size_t i = 0; !step.view && i < nodes->count; i++)
        vector_push(&step.nodes, nodes->items[i]);
    vector_push(&list->network->steps, step);
    return step.output;
}

static Step view_of(const StepList *list, int flow, const Tensor *like)
{
    Step view = {.view = true, .inputs = {flow}};
    Shape shape = shape_of_tensor(like);
    layer_init(&view.layer, KIND_RESHAPE);
    view.layer.inputs[0] = flow_at(list, flow)->tensor;
    view.layer.output = shape_to_tensor(&shape, view.layer.inputs[0].type);
    return view;
}

int step_list_in_shape(StepList *list, int flow, const Tensor *like)
{
    Shape own = shape_of_tensor(&flow_at(list, flow)->tensor), wanted = shape_of_tensor(like);
    return shape_equal(&own, &wanted) ? flow : step_list_add(list, view_of(list, flow, like), NULL);
}

Step step_on_flow(const StepList *list, LayerKind kind, int flow, DataType output)
{
    Step step = {.inputs = {flow}};
    layer_init(&step.layer, kind);
    Tensor tensor = flow_at(list, flow)->tensor;
    tensor.layout = tensor.rank == AXIS_COUNT ? LAYOUT_ANY : tensor.layout;
    step.layer.inputs[0] = step.layer.output = tensor;
    step.layer.output.type = output;
    return step;
}
