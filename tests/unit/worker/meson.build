unit_tests += files(
  'test_message.c',
  'test_pool.c',
  'test_process.c',
)
