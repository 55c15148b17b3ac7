// A fully connected layer as a matrix product, tiled in local memory and in registers. The tunables
// are those of conv_gemm_tiled; a row of the product is an image of the batch.

#include "gpu_finish.cl"
#include "gpu_gemm.cl"
#include "gpu_parts.cl"
