// Products with a constant, and quotients by one, which become products. A factor that the
// network's type can't hold is applied in parts. They all lie on its side of 1, so each value on
// the way lies between the operand and the result.
#include "model/lower/emit.h"
#include "model/magnitudes.h"

#include <math.h>

// So many reach from the least half to the greatest, and further.
enum { MOST_PARTS = 4 };

// A power of two. `parts` is negative for a divisor.
static double even_part(double value, double parts)
{
    return value == 0 || !isfinite(value) ? 1 : ldexp(1, (int)(ilogb(value) / parts));
}

// What the even parts leave.
static double last_part(double value, double parts)
{
    return (parts < 0 ? 1 / value : value) / pow(even_part(value, parts), fabs(parts) - 1);
}

static double limit_magnitude(double value, double bits)
{
    double most = exp2(bits);
    bool ordinary = value != 0 && isfinite(value);
    return ordinary ? copysign(fmin(fmax(fabs(value), 1 / most), most), value) : value;
}

Operand emit_scale(Lowering *lowering, Operand operand, Operand constant, bool divides)
{
    Magnitudes range =
        (divides ? magnitudes_of : magnitudes_of_factors)(lowering->network, &constant.array);
    if (divides)
        range = (Magnitudes){1 / range.most, 1 / range.least};
    Magnitudes type = magnitudes_of_type(lowering->type);
    int parts = 1;
    if (range.least < type.least || range.most > type.most) {
        double bits = -log2(type.least) - 2; // the last part takes what the others round off
        parts = (int)fmin(ceil(fmax(log2(range.most), -log2(range.least)) / bits), MOST_PARTS);
        constant = emit_fold(lowering, constant, emit_scalar(lowering, MOST_PARTS * bits),
                             limit_magnitude, &constant.array);
    }
    if (parts == 1 && !divides)
        return emit_eltwise(lowering, operand, constant, MODE_PROD);
    Operand count = emit_scalar(lowering, divides ? -parts : parts);
    for (int part = 1; part <= parts; part++) {
        Operand factor = emit_fold(lowering, constant, count, part < parts ? even_part : last_part,
                                   &constant.array);
        operand = emit_eltwise(lowering, operand, factor, MODE_PROD);
    }
    return operand;
}
