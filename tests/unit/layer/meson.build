unit_tests += files(
  'test_formula.c',
  'test_kinds.c',
  'test_spec.c',
)
