// Convolution in f16 as an implicit matrix product on NVIDIA's tensor cores.
//
//   TILE_M, TILE_N   the output pixels and features of a work-group
//   WARP_M, WARP_N   those of a warp
//   SLICE_K          how many terms a warp adds to each sum between two barriers
//   SLICES           how many sets of warps share each sum within a work-group
//   PARTS            how many work-groups share each sum; a second stage then adds the parts
//   BUFFERS          how many steps local memory holds

#include "gpu_gemm_mma.cl"
