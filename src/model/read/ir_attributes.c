#include "model/read/ir_translate.h"

#include <string.h>

// A later one may define more.
enum { NEWEST_OPSET = 17 };

// In both columns, words have spaces between. A type may have several rows.
static const struct {
    const char *types, *attributes;
    long first, end; // the opsets that define them; an end of 0 is open
} definitions[] = {
    {"Abs AdaptiveAvgPool Ceiling Floor Gather Gelu HardSigmoid HSigmoid HSwish Identity Mish "
     "Negative PReLU Range ReLU Selu ShapeOf Sigmoid Slice SoftPlus SoftSign Sqrt Squeeze Swish "
     "Tanh Tile Transpose Unsqueeze VariadicSplit",
     ""},
    {"Add Divide Equal FloorMod Maximum Minimum Mod Multiply Power Select Subtract",
     "auto_broadcast"},
    {"Convolution ConvolutionBackpropData GroupConvolution GroupConvolutionBackpropData",
     "auto_pad dilations pads_begin pads_end strides"},
    {"ConvolutionBackpropData GroupConvolutionBackpropData", "output_padding"},
    {"AvgPool MaxPool", "auto_pad kernel pads_begin pads_end rounding_type strides"},
    {"AvgPool", "exclude-pad exclude_pad"},
    {"AvgPool", "dilations", 16},
    {"MaxPool", "axis dilations index_element_type", 8},
    {"Interpolate", "antialias mode pads_begin pads_end"},
    {"Interpolate", "align_corners axes", 1, 4},
    {"Interpolate", "coordinate_transformation_mode cube_coeff nearest_mode shape_calculation_mode",
     4},
    {"AdaptiveMaxPool", "index_element_type"},
    {"BatchNormInference", "epsilon"},
    {"Broadcast", "mode"},
    {"Clamp", "max min"},
    {"Concat LogSoftmax SoftMax", "axis"},
    {"Convert", "destination_type"},
    {"DepthToSpace", "block_size mode"},
    {"Divide", "m_pythondiv"},
    {"Elu", "alpha"},
    {"Gather", "batch_dims", 7},
    {"Gelu", "approximation_mode", 7},
    {"LRN", "alpha beta bias size"},
    {"MatMul", "transpose_a transpose_b"},
    {"Pad", "pad_mode"},
    {"Range", "output_type", 4},
    {"ReduceMax ReduceMean ReduceProd ReduceSum", "keep_dims"},
    {"Reshape", "special_zero"},
    {"ShapeOf", "output_type", 3},
    {"ShuffleChannels", "axis group"},
    {"SpaceToDepth", "block_size mode"},
    {"Split", "num_splits"},
    {"Squeeze", "allow_axis_skip", 15},
    {"StridedSlice", "begin_mask ellipsis_mask end_mask new_axis_mask shrink_axis_mask"},
};

static bool has_word(const char *words, const char *word)
{
    for (size_t length; *words; words += length + (words[length] == ' ')) {
        length = strcspn(words, " ");
        if (length == strlen(word) && strncasecmp(words, word, length) == 0)
            return true;
    }
    return false;
}

bool ir_attribute_is_leftover(const char *type, const char *version, const char *name)
{
    long opset =
        text_starts_with(version, "opset") ? strtol(version + strlen("opset"), NULL, 10) : 0;
    bool listed = false;
    for (size_t i = 0; opset >= 1 && opset <= NEWEST_OPSET && i < COUNT_OF(definitions); i++) {
        if (!has_word(definitions[i].types, type))
            continue;
        listed = true;
        if (opset >= definitions[i].first && (!definitions[i].end || opset < definitions[i].end) &&
            has_word(definitions[i].attributes, name))
            return false;
    }
    return listed;
}
