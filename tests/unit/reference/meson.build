unit_tests += files(
  'test_clipping.c',
  'test_compare.c',
  'test_compute.c',
  'test_pack.c',
  'test_products.c',
)
