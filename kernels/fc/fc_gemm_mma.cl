// A fully connected layer in f16 on NVIDIA's tensor cores. The tunables are those of conv_gemm_mma;
// a row of the product is an image of the batch.

#include "gpu_gemm_mma.cl"
