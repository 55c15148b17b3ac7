#include "reference/kind.h"

const KindReference fc_reference = {compute_convolution, RESCALE_SUMS, OUTPUT_COMPUTED};
