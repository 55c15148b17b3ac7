#include "reference/kind.h"

const KindReference reshape_reference = {compute_copy, RESCALE_INPUTS, OUTPUT_MOVED};
