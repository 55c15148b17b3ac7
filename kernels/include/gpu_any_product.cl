// A layer as a matrix product, whether it is a convolution, an fc or a matmul with weights.

#include "gpu_runs.cl"
#include "gpu_tiles.cl"

#if KIND == KIND_MATMUL
#include "gpu_matmul.cl"
#else
#include "gpu_finish.cl"
#endif

#include "gpu_parts.cl"
