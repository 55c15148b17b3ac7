unit_tests += files(
  'test_kinds.c',
  'test_spec.c',
)
