// A place in a tensor, and the places of a box counted in a layout's order, so that neighbouring
// work-items touch neighbouring memory.
#include "tensor.cl"

typedef struct {
    int b, f, y, x;
} Place;

#define SIZE_OF(T) place(T##_B, T##_F, T##_Y, T##_X)
#define AT(T, at) INDEX_OF(T, (at).b, (at).f, (at).y, (at).x)

static inline Place place(int b, int f, int y, int x)
{
    Place at = {b, f, y, x};
    return at;
}

static inline Place place_sum(Place first, Place second)
{
    return place(first.b + second.b, first.f + second.f, first.y + second.y, first.x + second.x);
}

static inline int take_digit(uint *position, uint size)
{
    uint digit = *position % size;
    *position /= size;
    return digit;
}

// A blocked layout counts like byxf.
static inline Place place_numbered(uint position, Place size, int layout)
{
    bool batch_first = layout == LAYOUT_YXFB || layout == LAYOUT_FYXB || layout == LAYOUT_FB;
    bool planar = layout == LAYOUT_BFYX || layout == LAYOUT_FYXB;
    int b = batch_first ? take_digit(&position, size.b) : 0;
    int f = planar ? 0 : take_digit(&position, size.f);
    int x = take_digit(&position, size.x);
    int y = take_digit(&position, size.y);
    if (planar)
        f = take_digit(&position, size.f);
    return place(batch_first ? b : (int)position, f, y, x);
}
