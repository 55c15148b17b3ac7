exec_sources = files(
  'reference/activation.c',
  'reference/compare.c',
  'reference/compute.c',
  'reference/convolution.c',
  'reference/draw.c',
  'reference/pack.c',
  'reference/reference.c',
  'reference/runs.c',
)
