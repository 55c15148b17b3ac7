// OpenVINO's FakeQuantize: rounds to one of some levels over a range, and spreads those over
// another.
#include "model/lower/operators/quantize.h"

#include <math.h>

enum { BYTE_LEVELS = 256, MOST_LEVELS = 1 << 24 };

// The range at that input and the next as a u8's, if the file gives it and 0 is one of its levels.
static bool as_bytes(Lowering *lowering, size_t position, QuantizeInputs *inputs)
{
    *inputs = quantize_inputs(lowering, lowering->node, NO_INPUT, position, position + 1);
    if (!inputs->fixed || array_count(&inputs->scale.array) != 1 ||
        array_count(&inputs->zero.array) != 1)
        return false;
    double low = array_real(&inputs->scale.array, 0), high = array_real(&inputs->zero.array, 0);
    double scale = (high - low) / UINT8_MAX, zero = rint(-low / scale);
    inputs->scale = emit_scalar(lowering, scale);
    inputs->zero = emit_scalar(lowering, zero);
    inputs->element = ELEMENT_U8;
    return scale > 0 && zero >= 0 && zero <= UINT8_MAX && fabs(low / scale + zero) < 1e-4;
}

static Operand fake_quantize(Lowering *lowering)
{
    Operand x = lowering_input(lowering, 0);
    int64_t levels = node_integer(lowering->node, "levels", 0);
    if (levels < 2 || levels > MOST_LEVELS)
        return lowering_invalid(lowering, "its levels must be from 2 to %d", MOST_LEVELS);
    QuantizeInputs from, to;
    bool broadcasts = false;
    for (size_t i = 1; lowering_has_input(lowering, i); i++)
        broadcasts |= lowering_input(lowering, i).array.shape.rank > x.array.shape.rank;
    if (x.kind == OPERAND_FLOW && levels == BYTE_LEVELS && !broadcasts &&
        as_bytes(lowering, 1, &from) && as_bytes(lowering, 3, &to))
        return emit_dequantize(lowering, emit_quantize(lowering, x, &from), &to);
    if (x.kind == OPERAND_FLOW)
        lowering->network->roundings += pow(UINT8_MAX / (double)(levels - 1), 2);
    lowering->type = TYPE_F32;
    SCOPED char *formula = xasprintf("where(le(in,min(in2,in3)),in4,where(gt(in,max(in2,in3)),in5,"
                                     "round((in-in2)/(in3-in2)*%d)/%d*(in5-in4)+in4))",
                                     (int)levels - 1, (int)levels - 1);
    return EMIT_FORMULA(lowering, false, formula, x, lowering_input(lowering, 1),
                        lowering_input(lowering, 2), lowering_input(lowering, 3),
                        lowering_input(lowering, 4));
}

const Operator fake_quantize_operators[] = {
    {"FakeQuantize", fake_quantize, "DSSSS", "levels"},
    {0},
};
