unit_tests += files(
  'test_expression.c',
  'test_manifest.c',
  'test_opencl_c.c',
)
