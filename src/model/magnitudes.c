#include "model/magnitudes.h"

#include <float.h>
#include <math.h>

enum { FREE_ELEMENTS = 1 << 24 };

// Many nodes may share one large constant, and opening a model must stay cheap.
static bool can_examine(Network *network, const Array *array)
{
    if (!array->data)
        return false;
    network->examined += (size_t)array_count(array);
    return !network->pool.dry || network->examined <= FREE_ELEMENTS + network->graph->pool.bytes;
}

static Magnitudes range_of_part(const Array *array, int64_t first, int64_t count, double above)
{
    Magnitudes range = {INFINITY, 0, true};
    for (int64_t i = first; i < first + count; i++) {
        double size = fabs(array_real(array, i));
        range.finite = range.finite && isfinite(size);
        if (size > above && isfinite(size)) {
            range.least = size < range.least ? size : range.least;
            range.most = size > range.most ? size : range.most;
        }
    }
    return range;
}

static Magnitudes range_above(Network *network, const Array *array, double above)
{
    int64_t count = can_examine(network, array) ? array_count(array) : 0;
    Magnitudes range = range_of_part(array, 0, count, above);
    return range.most > 0 ? range : (Magnitudes){1, 1, range.finite};
}

Magnitudes magnitudes_of(Network *network, const Array *array)
{
    return range_above(network, array, 0);
}

Magnitudes magnitudes_of_factors(Network *network, const Array *array)
{
    return range_above(network, array, network->type == TYPE_F16 ? 0x1p-41 : 0);
}

Magnitudes magnitudes_of_type(DataType type)
{
    return type == TYPE_F16 ? (Magnitudes){0x1p-14, 65504, true}
                            : (Magnitudes){FLT_MIN, FLT_MAX, true};
}

bool magnitudes_are_moderate(Network *network, const Array *array)
{
    Magnitudes range = magnitudes_of(network, array);
    return range.finite && range.most <= 0x1p20;
}

double magnitudes_largest_shift(DataType type)
{
    return type == TYPE_F16 ? 256 : 1024;
}

bool magnitudes_allow_product(Network *network, const Array *array, int64_t rows,
                              const Array *factors, bool weights)
{
    if (!factors->data || !can_examine(network, array))
        return true;
    Magnitudes type = magnitudes_of_type(network->type);
    int64_t length = array_count(array) / rows, count = array_count(factors), vanishing = 0;
    int64_t products = rows > count ? rows : count;
    for (int64_t i = 0; i < products; i++) {
        double most = range_of_part(array, i % rows * length, length, 0).most;
        double product = most * fabs(array_real(factors, i % count));
        if (product > type.most && product > most)
            return false;
        vanishing += product > 0 && product < type.least && product < most;
    }
    return weights ? 2 * vanishing < products : !vanishing;
}
