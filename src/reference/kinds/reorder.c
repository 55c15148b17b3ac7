#include "reference/kind.h"

const KindReference reorder_reference = {compute_copy, RESCALE_INPUTS, OUTPUT_MOVED};
