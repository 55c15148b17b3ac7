// The one-dimensional transforms of Winograd's F(EDGE, 3), which turns POINTS inputs into EDGE
// outputs. F(2, 3) interpolates at 0, 1, -1 and infinity, and F(4, 3) also at 2 and -2. Each works
// in place on values that lie `step` apart.
#include "cpu_vector.cl"

#define POINTS (EDGE + 2)
#define AT(i) values[(i)*step]

INLINE void transform_filter(vector_t *values, int step)
{
    const vector_t a = AT(0), b = AT(1), c = AT(2);
#if EDGE == 2
    AT(1) = (a + c + b) / 2;
    AT(2) = (a + c - b) / 2;
    AT(3) = c;
#else
    AT(0) = a / 4;
    AT(1) = (a + c + b) / -6;
    AT(2) = (a + c - b) / -6;
    AT(3) = (a + 4 * c + 2 * b) / 24;
    AT(4) = (a + 4 * c - 2 * b) / 24;
    AT(5) = c;
#endif
}

INLINE void transform_input(vector_t *values, int step)
{
    const vector_t a = AT(0), b = AT(1), c = AT(2), d = AT(3);
#if EDGE == 2
    AT(0) = a - c;
    AT(1) = b + c;
    AT(2) = c - b;
    AT(3) = d - b;
#else
    const vector_t e = AT(4), f = AT(5);
    const vector_t even_one = e - 4 * c, odd_one = d - 4 * b, even_two = e - c, odd_two = d - b;
    AT(0) = even_two + 4 * (a - c);
    AT(1) = even_one + odd_one;
    AT(2) = even_one - odd_one;
    AT(3) = even_two + 2 * odd_two;
    AT(4) = even_two - 2 * odd_two;
    AT(5) = f - d - 4 * odd_two;
#endif
}

INLINE void transform_output(vector_t *values, int step)
{
    const vector_t even_one = AT(1) + AT(2), odd_one = AT(1) - AT(2);
#if EDGE == 2
    AT(0) += even_one;
    AT(1) = odd_one + AT(3);
#else
    const vector_t even_two = AT(3) + AT(4), odd_two = AT(3) - AT(4);
    AT(0) += even_one + even_two;
    AT(1) = odd_one + 2 * odd_two;
    AT(2) = even_one + 4 * even_two;
    AT(3) = odd_one + 8 * odd_two + AT(5);
#endif
}
