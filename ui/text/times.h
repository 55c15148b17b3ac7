// What the explorer shares with the text of `race`, `roofline` and `layers --sort`.
#pragma once

#include "ui/text/render.h"

// The time that fills the bars of a race's candidates. Far slower ones run off the end.
double race_scale_us(const cJSON *candidates);
double bar_scale_us(double fastest_us, double slowest_us);
// A bar of exactly `width` columns, whose end is blurred over the spread. The caller frees it.
char *render_time_bar(double time_us, double spread_us, double scale_us, int width);
// "conv_x is 1.42x faster than the next, conv_y" and the like. The caller frees it.
char *race_outcome(const cJSON *layer);
// What a candidate ran as: its variant, and its index or "default". The caller frees it.
char *race_configuration(const cJSON *candidate);

// These are valid for the next few calls. "±1.2%", or "" for none; "1.42×"; "arith", "memory" or
// "launch".
const char *render_spread(double time_us, double spread_us);
const char *render_factor(double factor);
const char *render_bound(const char *bound);
// "120 GFLOP/s" for what arithmetic bounds, else "8.1 GB/s".
const char *render_rate(double gflops, double gb_per_s, const char *bound);
// "-12.0%", or "~-0.4%" within the noise.
const char *render_change(double change, bool is_clear);
