// Convolution as an implicit matrix product, tiled in local memory and in registers.
//
//   TILE_M, TILE_N     the output pixels and features of a work-group
//   BLOCK_M, BLOCK_N   those of a work-item
//   SLICE_K            how many terms a work-item adds to each sum between two barriers
//   SLICES             how many sets of work-items share each sum within a work-group
//   PARTS              how many work-groups share each sum; a second stage then adds the parts

#include "gpu_finish.cl"
#include "gpu_gemm.cl"
#include "gpu_parts.cl"
