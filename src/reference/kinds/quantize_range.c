#include "reference/clipping.h"
#include "reference/kind.h"
#include "reference/quantized.h"

static void compute_range(const LayerComputation *computation)
{
    Interval extent =
        interval_of(computation->operands->inputs[0], tensor_count(&computation->layer->inputs[0]));
    float least = fminf((float)extent.least, 0), most = fmaxf((float)extent.most, 0);
    float scale = most > least ? (most - least) / UINT8_MAX : 1;
    computation->output[RANGE_SCALE] = scale;
    computation->output[RANGE_ZERO] = rintf(fminf(0 - least / scale, UINT8_MAX));
}

// The scale is then as large as the zero point, whose size would otherwise hide its error.
static void adjust_range(const Layer *layer, int input, DataRange *range)
{
    (void)layer, (void)input;
    range->centre = 5000;
    range->reach = 16000;
}

const KindReference quantize_range_reference = {compute_range, RESCALE_NOTHING, OUTPUT_COMPUTED,
                                                .adjust_range = adjust_range};
