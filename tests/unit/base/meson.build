unit_tests += files(
  'test_base.c',
  'test_file.c',
  'test_memory.c',
)
