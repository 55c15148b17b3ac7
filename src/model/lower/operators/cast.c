// Conversions between element types.
#include "model/lower/emit.h"

#include <float.h>

static double truth_of(double value, double unused)
{
    (void)unused;
    return value != 0;
}

static Operand cast_constant(Lowering *lowering, Operand x, Element target)
{
    Array result = {x.array.shape, element_is_integer(target)};
    if (target == ELEMENT_BOOL)
        return emit_fold(lowering, x, x, truth_of, &result);
    if (target == ELEMENT_F16 || target == ELEMENT_BF16)
        return emit_fold(lowering, x, emit_scalar(lowering, target), fold_round, &result);
    bool narrows = result.integer && element_bytes(target) < sizeof(int64_t);
    if (result.integer == x.array.integer && !narrows)
        return x;
    bool ok = fold_expand(lowering->pool, &x.array, &result, lowering->error);
    if (ok && narrows)
        array_narrow(&result, target);
    return lowering_folded(lowering, ok, &result);
}

// No tensor holds bf16, so Veltkamp's splitting finds the 16 low bits, and they are taken off. It
// works on a finite and smaller copy, which can't overflow.
static Operand round_to_bf16(Lowering *lowering, Operand x)
{
    lowering->type = TYPE_F32;
    x = emit_convert(lowering, x, TYPE_F32);
    Operand finite = emit_activation(lowering, x, ACT_CLAMP, -FLT_MAX, FLT_MAX);
    Operand small = emit_activation(lowering, finite, ACT_LINEAR, 0x1p-17, 0);
    Operand spread = emit_activation(lowering, small, ACT_LINEAR, 0x1p16 + 1, 0);
    Operand rest = emit_eltwise(lowering, spread, small, MODE_SUB);
    Operand high = emit_eltwise(lowering, spread, rest, MODE_SUB);
    Operand low = emit_eltwise(lowering, small, high, MODE_SUB);
    return emit_eltwise(lowering, x, emit_activation(lowering, low, ACT_LINEAR, 0x1p17, 0),
                        MODE_SUB);
}

// Between nodes every flow has the network's type, so a Cast only rounds. An integer input is
// converted as it is loaded.
static Operand cast(Lowering *lowering)
{
    Operand x = lowering_input(lowering, 0);
    int64_t target = node_integer(lowering->node, "to", ELEMENT_OTHER);
    if (target < 0 || target >= ELEMENT_OTHER)
        return lowering_unsupported(lowering, "it converts to a type that we don't have");
    if (x.kind == OPERAND_CONSTANT)
        return cast_constant(lowering, x, (Element)target);
    bool widens = x.array.integer && (target == ELEMENT_I32 || target == ELEMENT_I64);
    x.array.integer = element_is_integer((Element)target);
    if (x.array.integer && !widens)
        return lowering_unsupported(lowering, "it converts computed values to integers");
    if (target == ELEMENT_BF16)
        return round_to_bf16(lowering, x);
    return target == ELEMENT_F16 ? emit_convert(lowering, x, TYPE_F16) : x;
}

const Operator cast_operators[] = {
    // The last two count only for types of 8 bits and fewer.
    {"Cast", cast, "D", "to saturate round_mode=up|down|nearest"},
    {0},
};
