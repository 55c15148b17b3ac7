#include "model/index_map.h"

IndexMap index_map_dense(int64_t count)
{
    IndexMap map = {0};
    index_map_append(&map, (IndexDigit){count, 1});
    return map;
}

void index_map_append(IndexMap *map, IndexDigit digit)
{
    if (digit.size == 1)
        return;
    IndexDigit *last = map->count ? &map->digits[map->count - 1] : NULL;
    if (last && last->stride == digit.size * digit.stride)
        *last = (IndexDigit){last->size * digit.size, digit.stride};
    else
        map->digits[map->count++] = digit;
}

static void append_all(IndexMap *map, const IndexMap *inner)
{
    for (int i = 0; i < inner->count; i++)
        index_map_append(map, inner->digits[i]);
}

IndexMap index_map_inverse(const IndexMap *map)
{
    IndexDigit sorted[MOST_DIGITS];
    int64_t pitch = 1;
    for (int i = map->count; i--; pitch *= map->digits[i].size) {
        int place = 0;
        for (int other = 0; other < map->count; other++)
            place += map->digits[other].stride > map->digits[i].stride;
        sorted[place] = (IndexDigit){map->digits[i].size, pitch};
    }
    IndexMap inverse = {0};
    for (int i = 0; i < map->count; i++)
        index_map_append(&inverse, sorted[i]);
    return inverse;
}

bool index_map_split(const IndexMap *map, const Shape *shape, IndexMap axes[MAX_RANK])
{
    IndexDigit rest = {1};
    for (int axis = 0, next = 0; axis < shape->rank; axis++) {
        axes[axis] = (IndexMap){0};
        for (int64_t needed = shape->size[axis]; needed > 1;) {
            if (rest.size == 1 && next == map->count)
                return false;
            rest = rest.size == 1 ? map->digits[next++] : rest;
            int64_t taken = rest.size < needed ? rest.size : needed;
            if (rest.size % taken || needed % taken)
                return false;
            rest.size /= taken;
            needed /= taken;
            index_map_append(&axes[axis], (IndexDigit){taken, rest.stride * rest.size});
        }
    }
    return true;
}

bool index_map_transpose(IndexMap *map, const Shape *shape, const int *order)
{
    IndexMap axes[MAX_RANK];
    if (!index_map_split(map, shape, axes))
        return false;
    map->count = 0;
    for (int axis = 0; axis < shape->rank; axis++)
        append_all(map, &axes[order[axis]]);
    return true;
}

// Only the axis's outermost digit can be cut.
bool index_map_slice(IndexMap *map, const Shape *shape, int axis, int64_t first, int64_t count)
{
    IndexMap axes[MAX_RANK];
    if (count == shape->size[axis])
        return true;
    if (!index_map_split(map, shape, axes))
        return false;
    IndexDigit *outermost = axes[axis].digits;
    int64_t inner = shape->size[axis] / outermost->size;
    if (first % inner || count % inner)
        return false;
    outermost->size = count / inner;
    map->offset += first / inner * outermost->stride;
    map->count = 0;
    for (int i = 0; i < shape->rank; i++)
        append_all(map, &axes[i]);
    return true;
}

bool index_map_broadcast(IndexMap *map, const Shape *shape, const Shape *larger)
{
    IndexMap axes[MAX_RANK];
    Shape wide = shape_widen(shape, larger->rank);
    if (!index_map_split(map, &wide, axes))
        return false;
    map->count = 0;
    for (int axis = 0; axis < wide.rank; axis++) {
        append_all(map, &axes[axis]);
        index_map_append(map, (IndexDigit){larger->size[axis] / wide.size[axis], 0});
    }
    return true;
}

bool index_map_to_view(const IndexMap *map, Tensor *tensor)
{
    IndexMap axes[MAX_RANK];
    Shape shape = shape_of_tensor(tensor);
    Tensor view = *tensor;
    view.view.offset = map->offset;
    if (shape.rank != AXIS_COUNT || !index_map_split(map, &shape, axes))
        return false;
    for (Axis axis = 0; axis < AXIS_COUNT; axis++) {
        if (axes[axis].count > 1)
            return false;
        view.view.pitch[axis] = axes[axis].count ? axes[axis].digits[0].stride : 1;
    }
    if (!tensor_complete_view(&view, IGNORE_ERROR))
        return false;
    *tensor = view;
    return true;
}
