unit_tests += files(
  'test_message.c',
  'test_process.c',
  'test_trial.c',
)
