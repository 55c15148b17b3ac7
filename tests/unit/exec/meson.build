unit_tests += files(
  'test_message.c',
  'test_trial.c',
)
