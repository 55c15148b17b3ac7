unit_tests += files(
  'test_capture_parts.c',
)
