#include "layer/field.h"

#include "layer/kind.h"

#include <assert.h>
#include <pthread.h>
#include <string.h>

#define TENSOR_FIELD(name, form, member, names, number)                     \
    {                                                                       \
        name, form, AT(member), names, .of_tensor = true, .input = (number) \
    }
#define SHAPE_OF(number) \
    TENSOR_FIELD("in" #number, FORM_SHAPE, inputs[(number)-1], NULL, (number)-1)
#define STORAGE_OF(number)                                                                        \
    TENSOR_FIELD("in" #number "_type", FORM_NAME, inputs[(number)-1].type, &type_names,           \
                 (number)-1),                                                                     \
        TENSOR_FIELD("in" #number "_layout", FORM_NAME, inputs[(number)-1].layout, &layout_names, \
                     (number)-1),                                                                 \
        TENSOR_FIELD("in" #number "_pad", FORM_PADDING, inputs[(number)-1], NULL, (number)-1)

// A kind's own fields come between these two lists.
static const Field first_fields[] = {
    {"in", FORM_SHAPE, AT(inputs[0]), .required = true, .of_tensor = true},
    SHAPE_OF(2),
    SHAPE_OF(3),
    SHAPE_OF(4),
    SHAPE_OF(5),
    SHAPE_OF(6),
    SHAPE_OF(7),
    SHAPE_OF(8),
    {0},
};
static const Field last_fields[] = {
    {"act", FORM_ACTIVATION, AT(activation)},
    TENSOR_FIELD("type", FORM_NAME, inputs[0].type, &type_names, 0),
    TENSOR_FIELD("out_type", FORM_NAME, output.type, &type_names, 0),
    TENSOR_FIELD("layout", FORM_NAME, inputs[0].layout, &layout_names, 0),
    TENSOR_FIELD("out_layout", FORM_NAME, output.layout, &layout_names, 0),
    TENSOR_FIELD("in_pad", FORM_PADDING, inputs[0], NULL, 0),
    TENSOR_FIELD("out_pad", FORM_PADDING, output, NULL, 0),
    STORAGE_OF(2),
    STORAGE_OF(3),
    STORAGE_OF(4),
    STORAGE_OF(5),
    STORAGE_OF(6),
    STORAGE_OF(7),
    STORAGE_OF(8),
    {0},
};

static const Field view_fields[] = {
    {"in_view", FORM_VIEW, AT(inputs[0].view)},
    {"in2_view", FORM_VIEW, AT(inputs[1].view), .input = 1},
    {"in3_view", FORM_VIEW, AT(inputs[2].view), .input = 2},
    {"in4_view", FORM_VIEW, AT(inputs[3].view), .input = 3},
    {"out_view", FORM_VIEW, AT(output.view)},
    {0},
};

static Fields fields_by_kind[KIND_COUNT];

static void add_fields(const Field *list, LayerKind kind)
{
    const KindInfo *info = kind_table[kind];
    Fields *fields = &fields_by_kind[kind];
    for (const Field *field = list; field->name; field++) {
        if (field->input >= info->most_inputs ||
            (field->input && field->names == &type_names && !info->mixes_types))
            continue;
        assert(fields->count < MAX_FIELDS);
        Field *added = &fields->items[fields->count++];
        *added = *field;
        added->required |= info->joins_inputs && field->form == FORM_SHAPE;
    }
}

static void list_fields(void)
{
    for (LayerKind kind = 0; kind < KIND_COUNT; kind++) {
        add_fields(first_fields, kind);
        add_fields(kind_table[kind]->fields, kind);
        add_fields(last_fields, kind);
        if (kind_table[kind]->takes_views)
            add_fields(view_fields, kind);
    }
}

const Fields *fields_of(LayerKind kind)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, list_fields);
    return &fields_by_kind[kind];
}

bool field_applies(const Field *field, const Layer *layer)
{
    return field->input < layer->input_count;
}

static bool parse_mode(const char *text, Layer *layer, Error *error)
{
    uint32_t modes = 0;
    for (int i = 0; i < kind_of(layer)->mode_count; i++)
        modes |= BIT(kind_of(layer)->modes[i]);
    int mode = names_find(&mode_names, text);
    if (mode >= 0 && modes & BIT(mode)) {
        layer->mode = (LayerMode)mode;
        return true;
    }
    SCOPED Text valid = {0};
    names_append_set(&mode_names, modes, &valid);
    return error_set(error, ERROR_INPUT, "the modes of %s are %s", kind_names.names[layer->kind],
                     valid.data);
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
    OutputRank rank = kind_of(layer)->output_rank;
    if (rank == OUTPUT_RANK_STATED)
        return layout_like(input, layer->output.rank);
    return rank == OUTPUT_RANK_2 && input->layout != LAYOUT_ANY ? LAYOUT_BF : input->layout;
}

DataType field_usual_type(const Layer *layer, int input)
{
    if (layer_is_residual(layer, input))
        return layer->output.type;
    if (input == kind_of(layer)->mask_input)
        return TYPE_F32;
    return input == kind_of(layer)->index_input ? TYPE_I32 : layer->inputs[0].type;
}

void field_derive(const Field *field, Layer *layer)
{
    Tensor *input = &layer->inputs[field->input];
    // A further input follows the tensor that it is combined with.
    const Tensor *partner =
        layer_is_residual(layer, field->input) ? &layer->output : &layer->inputs[0];
    if (field->offset == AT(output.type) && field->form == FORM_NAME) {
        layer->output.type = layer->inputs[0].type;
    } else if (field->offset == AT(output.layout)) {
        layer->output.layout = usual_output_layout(layer);
    } else if (field->input && field->names == &type_names) {
        input->type = field_usual_type(layer, field->input);
    } else if (field->names == &layout_names) {
        input->layout = layout_like(field->input ? partner : NULL, input->rank);
    } else if (field->input && field->form == FORM_SHAPE) {
        input->rank = partner->rank;
        memcpy(input->size, partner->size, sizeof input->size);
    }
}

bool field_is_stated(const Field *field, const Layer *layer)
{
    if (!field_applies(field, layer))
        return false;
    if (field->required)
        return true;
    Layer usual;
    if (field->of_tensor && field->form != FORM_PADDING && field->offset != AT(inputs[0].type)) {
        usual = *layer;
        field_derive(field, &usual);
    } else {
        layer_init(&usual, layer->kind);
    }
    SCOPED Text text = {0}, usual_text = {0};
    field_format(field, layer, &text);
    field_format(field, &usual, &usual_text);
    return strcmp(text.data, usual_text.data) != 0;
}
