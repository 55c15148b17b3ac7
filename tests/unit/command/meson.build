unit_tests += files(
  'test_baseline.c',
)
