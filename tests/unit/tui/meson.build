unit_tests += files(
  'test_geometry.c',
  'test_input.c',
)
