#include "reference/kind.h"

const KindReference activation_reference = {compute_copy, RESCALE_INPUTS, OUTPUT_COMPUTED};
