// Rotary position embeddings: each feature is mixed with its partner, by its position's angle.
#include "model/lower/emit.h"

Rotation emit_rotation(Lowering *lowering, int64_t size, int64_t rotated, bool interleaved)
{
    Rotation lists = {emit_list(lowering, size, true), emit_list(lowering, size, false),
                      emit_list(lowering, size, true)};
    int64_t half = rotated / 2;
    for (int64_t i = 0; lists.partners.array.data && lists.signs.array.data &&
                        lists.angles.array.data && i < rotated;
         i++) {
        bool second = interleaved ? i % 2 : i >= half;
        array_set_integer(&lists.partners.array, i,
                          i + (second ? -1 : 1) * (interleaved ? 1 : half));
        array_set_real(&lists.signs.array, i, second ? 1 : -1);
        array_set_integer(&lists.angles.array, i, interleaved ? i / 2 : i % half);
    }
    return lists;
}

Operand emit_rotated(Lowering *lowering, Operand operand, const Rotation *lists, Operand cosines,
                     Operand sines)
{
    Operand partners = emit_gather(lowering, operand, lists->partners, 3, 0);
    return EMIT_FORMULA(lowering, false, "where(in5,in*in2+in3*in5*in4,in)", operand, cosines,
                        partners, sines, lists->signs);
}

// The cosines or the sines, for each sample, position and feature.
static Operand read_table(Lowering *lowering, size_t input, Operand angles, int heads_axis)
{
    Operand table = lowering_input(lowering, input);
    bool looked_up = lowering_has_input(lowering, 3);
    if (table.array.shape.rank != (looked_up ? 2 : 3) ||
        (looked_up && lowering_input(lowering, 3).array.shape.rank != 2))
        return lowering_invalid(lowering,
                                "its tables or its positions have the wrong number of axes");
    table = emit_gather(lowering, table, angles, table.array.shape.rank - 1, 0);
    if (looked_up)
        table = emit_gather(lowering, table, lowering_input(lowering, 3), 0, 0);
    const int64_t *size = table.array.shape.size;
    return emit_reshape(table, &(Shape){4,
                                        {size[0], heads_axis == 1 ? 1 : size[1],
                                         heads_axis == 1 ? size[1] : 1, size[2]}});
}

static Operand rotary_embedding(Lowering *lowering)
{
    const Node *node = lowering->node;
    Operand x = lowering_input(lowering, 0);
    Shape shape = x.array.shape;
    int64_t heads = node_integer(node, "num_heads", 0);
    if (shape.rank == 3 && heads > 0 && shape.size[2] % heads == 0)
        x = emit_reshape(x,
                         &(Shape){4, {shape.size[0], shape.size[1], heads, shape.size[2] / heads}});
    int64_t size = x.array.shape.size[3], rotated = node_integer(node, "rotary_embedding_dim", 0);
    rotated = rotated ? rotated : size;
    if (x.array.shape.rank != 4 || rotated < 2 || rotated % 2 || rotated > size)
        return lowering_invalid(lowering, "%s can't be split into heads with pairs to rotate",
                                shape_text(&shape).text);
    Rotation lists = emit_rotation(lowering, size, rotated, node_integer(node, "interleaved", 0));
    int heads_axis = shape.rank == 4 ? 1 : 2;
    Operand cosines = read_table(lowering, 1, lists.angles, heads_axis);
    Operand sines = read_table(lowering, 2, lists.angles, heads_axis);
    Operand result = emit_rotated(lowering, x, &lists, cosines, sines);
    if (!shape_equal(&result.array.shape, &x.array.shape))
        return lowering_invalid(lowering, "its tables don't fit its input");
    return emit_reshape(result, &shape);
}

const Operator rotary_operators[] = {
    {"RotaryEmbedding", rotary_embedding, "DDDd", "interleaved num_heads rotary_embedding_dim"},
    {0},
};
