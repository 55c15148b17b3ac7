#include "layer/field.h"

#include <stddef.h>
#include <string.h>

#define ALL_KINDS (BIT(KIND_COUNT) - 1)
#define CONVOLUTIONS (BIT(KIND_CONV) | BIT(KIND_CONV_ELTWISE))
#define WEIGHTED (CONVOLUTIONS | BIT(KIND_FC))
#define WINDOWED (CONVOLUTIONS | BIT(KIND_POOL))
#define COMBINING (BIT(KIND_ELTWISE) | BIT(KIND_CONV_ELTWISE))
#define WITH_MODES \
    (COMBINING | BIT(KIND_POOL) | BIT(KIND_SOFTMAX) | BIT(KIND_LRN) | BIT(KIND_ARG_MAX_MIN))
#define SEVERAL_INPUTS (COMBINING | BIT(KIND_CONCAT))

#define AT(member) offsetof(Layer, member)
#define TENSOR_FIELD(name, kinds, form, member, names, number)                     \
    {                                                                              \
        name, kinds, form, AT(member), names, .of_tensor = true, .input = (number) \
    }
#define SHAPE_OF(number, kinds) \
    TENSOR_FIELD("in" #number, kinds, FORM_SHAPE, inputs[(number)-1], NULL, (number)-1)
#define STORAGE_OF(number, kinds)                                                        \
    TENSOR_FIELD("in" #number "_layout", kinds, FORM_NAME, inputs[(number)-1].layout,    \
                 &layout_names, (number)-1),                                             \
        TENSOR_FIELD("in" #number "_pad", kinds, FORM_PADDING, inputs[(number)-1], NULL, \
                     (number)-1)

const Field fields[] = {
    {"in", ALL_KINDS, FORM_SHAPE, AT(inputs[0]), .need = FIELD_REQUIRED, .of_tensor = true},
    SHAPE_OF(2, SEVERAL_INPUTS),
    SHAPE_OF(3, BIT(KIND_CONCAT)),
    SHAPE_OF(4, BIT(KIND_CONCAT)),
    SHAPE_OF(5, BIT(KIND_CONCAT)),
    SHAPE_OF(6, BIT(KIND_CONCAT)),
    SHAPE_OF(7, BIT(KIND_CONCAT)),
    SHAPE_OF(8, BIT(KIND_CONCAT)),
    {"out", WEIGHTED, FORM_INTEGER, AT(output.size[AXIS_F]), .need = FIELD_REQUIRED,
     .of_tensor = true},
    {"shape", BIT(KIND_RESHAPE), FORM_SHAPE, AT(output), .need = FIELD_REQUIRED, .of_tensor = true},
    {"k", WINDOWED, FORM_PAIR, AT(window.size), .need = FIELD_REQUIRED},
    {"stride", WINDOWED | BIT(KIND_ELTWISE), FORM_PAIR, AT(window.stride)},
    {"dilation", WINDOWED, FORM_PAIR, AT(window.dilation)},
    {"pad", WINDOWED, FORM_PAD, AT(window)},
    {"groups", CONVOLUTIONS, FORM_INTEGER, AT(groups)},
    {"split", CONVOLUTIONS, FORM_INTEGER, AT(split)},
    {"transposed", CONVOLUTIONS, FORM_FLAG, AT(transposed)},
    {"extra", CONVOLUTIONS, FORM_PAIR, AT(extra)},
    {"ceil", BIT(KIND_POOL), FORM_FLAG, AT(ceil_mode)},
    {"mode", WITH_MODES, FORM_NAME, AT(mode), &mode_names},
    {"stride2", COMBINING, FORM_PAIR, AT(stride2)},
    {"in_place", BIT(KIND_CONV_ELTWISE), FORM_FLAG, AT(in_place)},
    {"axis", BIT(KIND_CONCAT) | BIT(KIND_ARG_MAX_MIN), FORM_NAME, AT(axis), &axis_names},
    {"axis", BIT(KIND_SOFTMAX), FORM_AXIS_SET, AT(axes)},
    {"top_k", BIT(KIND_ARG_MAX_MIN), FORM_INTEGER, AT(top_k)},
    {"order", BIT(KIND_PERMUTE), FORM_AXIS_ORDER, AT(order), .need = FIELD_REQUIRED},
    {"size", BIT(KIND_LRN), FORM_INTEGER, AT(lrn.size)},
    {"alpha", BIT(KIND_LRN), FORM_REAL, AT(lrn.alpha)},
    {"beta", BIT(KIND_LRN), FORM_REAL, AT(lrn.beta)},
    {"offset", BIT(KIND_LRN), FORM_REAL, AT(lrn.offset)},
    {"bias", WEIGHTED, FORM_NAME, AT(bias), &bias_names},
    {"scale", WEIGHTED, FORM_FLAG, AT(scaled)},
    {"zero_points", BIT(KIND_CONV), FORM_NAME_SET, AT(zero_points), &zero_point_names},
    {"act", ALL_KINDS, FORM_ACTIVATION, AT(activation)},
    TENSOR_FIELD("type", ALL_KINDS, FORM_NAME, inputs[0].type, &type_names, 0),
    TENSOR_FIELD("out_type", ALL_KINDS, FORM_NAME, output.type, &type_names, 0),
    TENSOR_FIELD("layout", ALL_KINDS, FORM_NAME, inputs[0].layout, &layout_names, 0),
    TENSOR_FIELD("out_layout", ALL_KINDS, FORM_NAME, output.layout, &layout_names, 0),
    TENSOR_FIELD("in_pad", ALL_KINDS, FORM_PADDING, inputs[0], NULL, 0),
    TENSOR_FIELD("out_pad", ALL_KINDS, FORM_PADDING, output, NULL, 0),
    STORAGE_OF(2, SEVERAL_INPUTS),
    STORAGE_OF(3, BIT(KIND_CONCAT)),
    STORAGE_OF(4, BIT(KIND_CONCAT)),
    STORAGE_OF(5, BIT(KIND_CONCAT)),
    STORAGE_OF(6, BIT(KIND_CONCAT)),
    STORAGE_OF(7, BIT(KIND_CONCAT)),
    STORAGE_OF(8, BIT(KIND_CONCAT)),
};
const size_t field_count = COUNT_OF(fields);
_Static_assert(COUNT_OF(fields) <= MAX_FIELDS, "MAX_FIELDS is too small");

bool field_applies(const Field *field, const Layer *layer)
{
    return field->kinds & BIT(layer->kind) && field->input < layer->input_count;
}

static bool parse_mode(const char *text, Layer *layer, Error *error)
{
    static const uint32_t modes[KIND_COUNT] = {
        [KIND_CONV_ELTWISE] = BIT(MODE_SUM) | BIT(MODE_PROD),
        [KIND_POOL] = BIT(MODE_MAX) | BIT(MODE_AVG) | BIT(MODE_AVG_PADDED),
        [KIND_SOFTMAX] = BIT(MODE_NONE) | BIT(MODE_LOG),
        [KIND_LRN] = BIT(MODE_ACROSS) | BIT(MODE_WITHIN),
        [KIND_ELTWISE] = BIT(MODE_SUM) | BIT(MODE_SUB) | BIT(MODE_PROD) | BIT(MODE_DIV) |
                         BIT(MODE_MAX) | BIT(MODE_MIN),
        [KIND_ARG_MAX_MIN] = BIT(MODE_MAX) | BIT(MODE_MIN),
    };
    int mode = names_find(&mode_names, text);
    if (mode >= 0 && modes[layer->kind] & BIT(mode)) {
        layer->mode = (LayerMode)mode;
        return true;
    }
    Text valid = {0};
    names_append_set(&mode_names, modes[layer->kind], &valid);
    error_set(error, ERROR_INPUT, "the modes of %s are %s", kind_names.names[layer->kind],
              valid.data);
    text_free(&valid);
    return false;
}

bool field_parse(const Field *field, const char *text, Layer *layer, Error *error)
{
    if (field->offset == AT(mode))
        return parse_mode(text, layer, error);
    return field_value_parse(field->form, field->names, text, (char *)layer + field->offset, error);
}

void field_format(const Field *field, const Layer *layer, Text *text)
{
    field_value_format(field->form, field->names, (const char *)layer + field->offset, text);
}

static Layout layout_like(const Tensor *model, int64_t rank)
{
    if (model && (model->layout == LAYOUT_ANY || layout_rank(model->layout) == rank))
        return model->layout;
    return rank == 2 ? LAYOUT_BF : LAYOUT_BFYX;
}

static Layout usual_output_layout(const Layer *layer)
{
    const Tensor *input = &layer->inputs[0];
    if (layer->kind == KIND_RESHAPE)
        return layout_like(input, layer->output.rank);
    return layer->kind == KIND_FC && input->layout != LAYOUT_ANY ? LAYOUT_BF : input->layout;
}

void field_derive(const Field *field, Layer *layer)
{
    Tensor *input = &layer->inputs[field->input];
    // A further input follows the tensor that it is combined with.
    const Tensor *partner = layer->kind == KIND_CONV_ELTWISE ? &layer->output : &layer->inputs[0];
    if (field->offset == AT(output.type) && field->form == FORM_NAME) {
        layer->output.type = layer->inputs[0].type;
    } else if (field->offset == AT(output.layout)) {
        layer->output.layout = usual_output_layout(layer);
    } else if (field->names == &layout_names) {
        input->layout = layout_like(field->input ? partner : NULL, input->rank);
    } else if (field->input && field->form == FORM_SHAPE) {
        input->rank = partner->rank;
        memcpy(input->size, partner->size, sizeof input->size);
    }
}

bool field_is_required(const Field *field, const Layer *layer)
{
    return field->need == FIELD_REQUIRED ||
           (field->form == FORM_SHAPE && layer->kind == KIND_CONCAT);
}

bool field_is_stated(const Field *field, const Layer *layer)
{
    if (!field_applies(field, layer))
        return false;
    if (field_is_required(field, layer))
        return true;
    Layer usual;
    if (field->of_tensor && field->form != FORM_PADDING && field->offset != AT(inputs[0].type)) {
        usual = *layer;
        field_derive(field, &usual);
    } else {
        layer_init(&usual, layer->kind);
    }
    Text text = {0}, usual_text = {0};
    field_format(field, layer, &text);
    field_format(field, &usual, &usual_text);
    bool differs = strcmp(text.data, usual_text.data) != 0;
    text_free(&text);
    text_free(&usual_text);
    return differs;
}
