unit_tests += files(
  'test_code_hash.c',
  'test_expression.c',
  'test_manifest.c',
  'test_opencl_c.c',
  'test_races.c',
)
