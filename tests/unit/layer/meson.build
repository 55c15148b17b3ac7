unit_tests += files(
  'test_spec.c',
)
