// What a peer library's benchmark program reads and writes: a layer a line in, a JSON line out.
#pragma once

#include <math.h>
#include <stdbool.h>
#include <stdio.h>

// It has no bias and no activation. For fc, every size but the batch and the features is 1.
typedef struct {
    char kind[8], type[8];
    long batch, in_f, in_y, in_x, out_f, k_y, k_x, stride_y, stride_x, pad_y, pad_x, groups;
    long out_y, out_x;
} PeerLayer;

// False at the end of the input.
static inline bool peer_read_layer(PeerLayer *layer)
{
    // NOLINTNEXTLINE(cert-err34-c): compare.py writes the lines
    if (scanf("%7s %7s %ld %ld %ld %ld %ld %ld %ld %ld %ld %ld %ld %ld", layer->kind, layer->type,
              &layer->batch, &layer->in_f, &layer->in_y, &layer->in_x, &layer->out_f, &layer->k_y,
              &layer->k_x, &layer->stride_y, &layer->stride_x, &layer->pad_y, &layer->pad_x,
              &layer->groups) != 14)
        return false;
    layer->out_y = (layer->in_y + 2 * layer->pad_y - layer->k_y) / layer->stride_y + 1;
    layer->out_x = (layer->in_x + 2 * layer->pad_x - layer->k_x) / layer->stride_x + 1;
    return true;
}

// Microseconds in the peer's fastest layout and in NCHW; INFINITY where it can't run the layer.
static inline void peer_answer(double best_us, double plain_us)
{
    if (isfinite(best_us))
        printf("{\"best_us\": %.3f, \"plain_us\": %.3f}\n", best_us, plain_us);
    else
        puts("{}");
    fflush(stdout);
}
