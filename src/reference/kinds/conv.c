#include "reference/kind.h"

const KindReference conv_reference = {compute_convolution, RESCALE_SUMS, OUTPUT_COMPUTED};
