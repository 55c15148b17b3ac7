// Any matmul, as its definition: one work-item sums the products of one output.
// It has no parameters, and is meant to be right rather than fast.
#include "matmul.cl"
#include "place.cl"

__kernel void multiply(MATMUL_PARAMETERS)
{
    if (get_global_id(0) >= OUTPUT_COUNT)
        return;
    Place at = place_numbered(get_global_id(0), SIZE_OF(OUTPUT), OUTPUT_LAYOUT);
    sum_t sum = 0;
    for (int k = 0; k < PRODUCT_DEPTH; k++)
        sum += (sum_t)LEFT_AT(at.b, at.f, at.y, k) * (sum_t)RIGHT_AT(at.b, at.f, k, at.x);
    store_product(sum, at.b, at.f, at.y, at.x, MATMUL_ARGUMENTS);
}
