unit_tests += files(
  'test_base.c',
)
