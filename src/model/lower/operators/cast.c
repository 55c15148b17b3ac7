// Conversions between element types.
#include "model/lower/emit.h"

static Operand cast_constant(Lowering *lowering, Operand x, Element target)
{
    Array result = {x.array.shape, element_is_integer(target)};
    bool narrows = result.integer && element_bytes(target) < sizeof(int64_t);
    if (result.integer == x.array.integer && !narrows)
        return x;
    bool ok = fold_expand(lowering->pool, &x.array, &result, lowering->error);
    if (ok && narrows)
        array_narrow(&result, target);
    return lowering_folded(lowering, ok, &result);
}

// Between nodes a flow has the network's type or is i32, so a conversion only rounds.
static Operand convert(Lowering *lowering, int64_t target)
{
    Operand x = lowering_input(lowering, 0);
    Element source = lowering_input_element(lowering, 0);
    if (target < 0 || target >= ELEMENT_OTHER)
        return lowering_unsupported(lowering, "it converts to a type that we don't have");
    if (target == ELEMENT_BOOL)
        return source == ELEMENT_BOOL && x.array.integer
                   ? x
                   : EMIT_FORMULA(lowering, true, "not(not(in))", x);
    bool is_half = x.kind == OPERAND_FLOW && !x.array.integer && lowering->type == TYPE_F16;
    if (target == ELEMENT_BF16 || (target == ELEMENT_F16 && !is_half))
        return EMIT_FORMULA(lowering, false, target == ELEMENT_F16 ? "f16(in)" : "bf16(in)", x);
    if (x.kind == OPERAND_CONSTANT)
        return cast_constant(lowering, x, (Element)target);
    if (!element_is_integer((Element)target))
        return x.array.integer ? EMIT_FORMULA(lowering, false, "in", x) : x;
    if (!x.array.integer)
        return emit_wrap(lowering, EMIT_FORMULA(lowering, true, "trunc(in)", x));
    return source == target || source == ELEMENT_BOOL ? x : emit_wrap(lowering, x);
}

static Operand cast(Lowering *lowering)
{
    return convert(lowering, node_integer(lowering->node, "to", ELEMENT_OTHER));
}

static Operand cast_like(Lowering *lowering)
{
    Element like = lowering_input_element(lowering, 1);
    bool integer = lowering_input(lowering, 1).array.integer;
    bool known = like != ELEMENT_OTHER && element_is_integer(like) == integer;
    return convert(lowering, known ? like : integer ? ELEMENT_I64 : ELEMENT_F32);
}

// These count only for types of 8 bits and fewer.
#define ROUNDING "saturate round_mode=up|down|nearest"

const Operator cast_operators[] = {
    {"Cast", cast, "D", "to " ROUNDING},
    {"CastLike", cast_like, "DM", ROUNDING},
    {0},
};
