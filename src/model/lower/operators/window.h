// What convolutions and pools share: a window that slides in one or two dimensions. `axes` counts
// those, and one dimension is a single row.
#pragma once

#include "model/lower/emit.h"

#define WINDOW_ATTRIBUTES                                                                \
    "auto_pad=NOTSET|SAME_UPPER|SAME_LOWER|VALID|explicit| dilations kernel_shape pads " \
    "pads_begin pads_end strides "

bool window_check_rank(Lowering *lowering, const Shape *input);
// From the values at `items`, one for each spatial axis.
Pair window_pair_of(const int64_t *items, int axes, int64_t neutral);
// A setting of `count` sizes, or none.
IntegerList window_read_sizes(Lowering *lowering, const char *name, size_t position, int count);
Pair window_read_pair(Lowering *lowering, const char *name, int axes, int64_t neutral);
// Everything but the window's size, which the layer already has.
void window_read(Lowering *lowering, int axes, Layer *layer);

bool window_pads_to_same(const Node *node);
void window_spread_pads(Pair total, bool odd_one_last, Window *window);
// Its size with the dilation.
Pair window_span(const Window *window);

// Where a Pad node has put zeros around the input, the layer reads past it and pads by itself.
void window_absorb_border(Lowering *lowering, Step *step);
// As emit_finish, with the input's rank.
Operand window_finish(Lowering *lowering, Step *step, int axes);
