reference_sources = files(
  'activation.c',
  'clipping.c',
  'compare.c',
  'compute.c',
  'convolution.c',
  'pack.c',
  'random_data.c',
  'reference.c',
  'strided_walk.c',
)
