#include "reference/clipping.h"

#include "reference/kind.h"
#include "reference/pack.h"
#include "reference/quantized.h"

static const Interval everything = {-INFINITY, INFINITY};

double activation_gain(const Activation *activation)
{
    double m = fabsf(activation->m);
    switch (activation->function) {
    case ACT_LEAKY:
    case ACT_ELU:
        return fmax(1, m);
    case ACT_SELU:
        return fabsf(activation->n) * fmax(1, m);
    case ACT_HARD_SIGMOID:
    case ACT_LINEAR:
        return m;
    case ACT_SIGMOID:
        return 0.25;
    case ACT_HARD_SWISH:
        return 1.5;
    case ACT_SWISH:
        return 1.1;
    case ACT_GELU:
    case ACT_GELU_TANH:
        return 1.13;
    default:
        return 1;
    }
}

Interval interval_of(const float *values, int64_t count)
{
    float least = INFINITY, most = -INFINITY;
    for (int64_t i = 0; i < count; i++) {
        least = values[i] < least ? values[i] : least;
        most = values[i] > most ? values[i] : most;
    }
    return (Interval){least, most};
}

static Interval overlap(Interval a, Interval b)
{
    return (Interval){fmax(a.least, b.least), fmin(a.most, b.most)};
}

// The x for which m x + n is in `values`.
static Interval solve(double m, double n, Interval values)
{
    if (m == 0)
        return everything;
    double a = (values.least - n) / m, b = (values.most - n) / m;
    return (Interval){fmin(a, b), fmax(a, b)};
}

static Interval held_by(DataType type)
{
    return type == TYPE_I8   ? (Interval){-128, 127}
           : type == TYPE_U8 ? (Interval){0, 255}
                             : everything;
}

// The values before the activation at which a change reaches an output that holds `held`.
static Interval responsive(const Activation *activation, Interval held)
{
    double m = activation->m, n = activation->n;
    switch (activation->function) {
    case ACT_NONE:
        return held;
    case ACT_ABS:
        return (Interval){-held.most, held.most};
    case ACT_LINEAR:
        return solve(m, n, held);
    case ACT_CLAMP:
        return overlap((Interval){m, n}, held);
    case ACT_SIGMOID:
        return (Interval){-2, 2};
    case ACT_TANH:
        return (Interval){-1, 1};
    case ACT_HARD_SIGMOID:
        return solve(m, n, (Interval){0, 1});
    default: // The others flatten what is negative.
        return (Interval){0, held.most};
    }
}

bool clipping_is_two_sided(const Activation *activation)
{
    Interval open = responsive(activation, everything);
    return isfinite(open.most - open.least);
}

static Interval responsive_in(const Layer *layer)
{
    // Drawn sums stay far below 256, so only a steep activation makes a half overflow.
    bool overflows = layer->output.type == TYPE_F16 && activation_gain(&layer->activation) > 256;
    return responsive(&layer->activation, overflows ? (Interval){-F16_LARGEST, F16_LARGEST}
                                                    : held_by(layer->output.type));
}

static bool holds_zero(Interval open)
{
    return open.least <= 0 && open.most >= 0;
}

static bool is_centred(Interval open)
{
    return holds_zero(open) && 2 * fmin(-open.least, open.most) >= fmax(-open.least, open.most);
}

static bool rescales_sums(const Layer *layer)
{
    return reference_kind_of(layer)->rescale == RESCALE_SUMS;
}

static bool adds_second_input(const Layer *layer)
{
    return layer_residual_input(layer) && layer->mode != MODE_PROD;
}

static bool can_shift_sums(const Layer *layer)
{
    return layer->bias != BIAS_NONE || adds_second_input(layer);
}

// Rescaling fails where only a shift would do, and for integers, whose weights shrink to zero.
static bool needs_dominant_taps(const Layer *layer, Interval open)
{
    if (!layer_has_weights(layer) || !(open.least < open.most))
        return false;
    bool whole = type_is_integer(layer->inputs[0].type) && !layer->scaled;
    return (whole && isfinite(open.most - open.least)) ||
           (!holds_zero(open) && !can_shift_sums(layer));
}

static int most_rescaled_sets(const Layer *layer, Interval open)
{
    if (reference_kind_of(layer)->rescale == RESCALE_NOTHING || !(open.least < open.most) ||
        (isinf(open.least) && isinf(open.most)))
        return 0;
    bool one_sided = holds_zero(open) && isinf(open.most - open.least);
    return !rescales_sums(layer) || one_sided || is_centred(open) ? 1 : 2;
}

static int tap_patterns(const Layer *layer, Interval open)
{
    return needs_dominant_taps(layer, open) ? dominant_tap_patterns(layer) : 0;
}

int clipping_most_data_sets(const Layer *layer)
{
    if (layer_is_quantized(layer))
        return quantized_data_sets(layer) - 1;
    Interval open = responsive_in(layer);
    return most_rescaled_sets(layer, open) + tap_patterns(layer, open);
}

// The factor of the products that is rescaled: the smaller, if its type has room.
static BufferId rescaled_factor(const Layer *layer)
{
    if (!layer_has_weights(layer))
        return BUFFER_INPUT;
    return type_is_integer(layer->inputs[0].type) || buffer_value_count(layer, BUFFER_WEIGHTS) <
                                                         buffer_value_count(layer, BUFFER_INPUT)
               ? BUFFER_WEIGHTS
               : BUFFER_INPUT;
}

bool clipping_rescales(const Layer *layer, BufferId id)
{
    if (layer_is_quantized(layer))
        return (int)id >= layer_data_inputs(layer) && id != BUFFER_WEIGHTS;
    return !rescales_sums(layer) || (id != BUFFER_INPUT && id != BUFFER_WEIGHTS) ||
           id == rescaled_factor(layer) || needs_dominant_taps(layer, responsive_in(layer));
}

static ExtraDataSet unchanged(void)
{
    ExtraDataSet set = {0};
    for (BufferId id = 0; id < BUFFER_OUTPUT; id++)
        set.buffers[id].factor = 1;
    return set;
}

static ExtraDataSet multiply_sums(const Layer *layer, double factor)
{
    ExtraDataSet set = unchanged();
    set.output_factor = set.buffers[BUFFER_BIAS].factor = factor;
    set.buffers[rescaled_factor(layer)].factor = layer->scaled ? copysign(1, factor) : factor;
    set.buffers[BUFFER_SCALES].factor = fabs(factor);
    if (adds_second_input(layer))
        set.buffers[layer_residual_input(layer)].factor = factor;
    return set;
}

// A power of two, which loses no bit, short of making subnormal halves.
static double shrink(const Layer *layer, double size, double room)
{
    double least = layer->inputs[0].type == TYPE_F16 ? 0x1p-8 : 0x1p-40;
    return size <= room ? 1 : fmax(exp2(floor(log2(room / size))), least);
}

double clipping_shrink(const Layer *layer, Interval values)
{
    Interval open = responsive(&layer->activation, everything);
    double room = fmax(-open.least, open.most);
    return room > 0 ? shrink(layer, fmax(-values.least, values.most), room) : 1;
}

static int plan_sums(const Layer *layer, Interval open, Interval sums, ExtraDataSet *sets)
{
    double size = fmax(-sums.least, sums.most);
    if (is_centred(open)) {
        sets[0] = multiply_sums(layer, shrink(layer, size, fmin(-open.least, open.most)));
        return 1;
    }
    double room = fmax(-open.least, open.most);
    if (holds_zero(open) || !can_shift_sums(layer)) {
        // Each sum has the right sign in one of the two.
        double factor = shrink(layer, size, room);
        sets[0] = multiply_sums(layer, -factor);
        sets[1] = multiply_sums(layer, factor);
        return factor < 1 ? 2 : 1;
    }
    double reach = fmin(size, (open.most - open.least) / 2);
    sets[0] = multiply_sums(layer, shrink(layer, size, reach));
    sets[0].output_factor = 0;
    sets[0].buffers[layer->bias == BIAS_NONE ? layer_residual_input(layer) : BUFFER_BIAS].shift =
        open.least > 0 ? open.least + reach : open.most - reach;
    if (layer->mode == MODE_PROD)
        sets[0].buffers[BUFFER_INPUT + 1] = (Rescaling){0, 1};
    return 1;
}

// The sums go to the larger side of zero, and nothing is added to them.
static ExtraDataSet plan_dominant_taps(const Layer *layer, Interval open, int pattern)
{
    double sign = open.most >= -open.least ? 1 : -1;
    double nearest = fmax(sign > 0 ? open.least : -open.most, 0);
    double reach = fmin((fmax(open.most, -open.least) - nearest) / 2, fmax(nearest, 32));
    ExtraDataSet set = unchanged();
    set.target = (SumTarget){pattern, sign * (nearest + reach), reach};
    set.buffers[BUFFER_BIAS].factor = 0;
    set.buffers[BUFFER_INPUT + 1] = (Rescaling){0, layer->mode == MODE_PROD};
    return set;
}

static Rescaling move_into(Interval values, double centre, double width)
{
    double factor = values.most > values.least ? width / (values.most - values.least) : 0;
    return (Rescaling){factor, centre - factor * (values.least + values.most) / 2};
}

// An output lies among its inputs, so those move to where it responds.
static int plan_inputs(const Layer *layer, Interval open, const Interval *drawn, ExtraDataSet *set)
{
    open = overlap(open, held_by(layer->inputs[0].type));
    if (open.least >= open.most)
        return 0;
    Interval first = drawn[BUFFER_INPUT];
    double width = fmin(fmax(first.most - first.least, 1), open.most - open.least);
    double centre = fmin(fmax(first.least, open.least), open.most - width) + width / 2;
    const KindReference *kind = reference_kind_of(layer);
    double neutral = 0;
    bool combines = kind->neutral_operand && kind->neutral_operand(layer, &neutral);
    width *= combines ? 0.45 : 0.9;
    *set = unchanged();
    for (int input = 0; input < layer->input_count; input++)
        set->buffers[input] = move_into(drawn[input], centre, width);
    // The second operand stays near the value that changes nothing.
    if (combines)
        set->buffers[1] =
            move_into(drawn[1], neutral, neutral != 0 ? width / (fabs(centre) + 2 * width) : width);
    return 1;
}

int clipping_plan(const Layer *layer, const Interval drawn[BUFFER_SCRATCH],
                  ExtraDataSet sets[MAX_EXTRA_DATA_SETS])
{
    Interval open = responsive_in(layer), output = drawn[BUFFER_OUTPUT];
    int most = most_rescaled_sets(layer, open);
    if (!most || (output.least >= open.least && output.most <= open.most))
        return 0;
    int count = rescales_sums(layer) ? plan_sums(layer, open, output, sets)
                                     : plan_inputs(layer, open, drawn, sets);
    count = count < most ? count : most;
    for (int pattern = tap_patterns(layer, open); pattern > 0; pattern--)
        sets[count++] = plan_dominant_taps(layer, open, pattern);
    return count;
}
