unit_tests += files(
  'test_what_if.c',
)
