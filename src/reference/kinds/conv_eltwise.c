#include "reference/kind.h"

const KindReference conv_eltwise_reference = {compute_convolution, RESCALE_SUMS, OUTPUT_COMPUTED};
