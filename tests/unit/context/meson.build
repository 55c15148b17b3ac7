unit_tests += files(
  'test_context.c',
)
