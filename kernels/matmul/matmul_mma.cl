// A matmul with weights in f16 on NVIDIA's tensor cores. The tunables are those of conv_gemm_mma.

#define REPACKED 0

#include "gpu_gemm_mma.cl"
