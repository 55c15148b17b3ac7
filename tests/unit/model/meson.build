unit_tests += files(
  'test_layouts.c',
)
