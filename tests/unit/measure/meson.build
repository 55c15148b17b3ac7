unit_tests += files(
  'test_baseline.c',
  'test_trial.c',
)
