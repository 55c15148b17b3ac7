unit_tests += files(
  'test_trial.c',
)
