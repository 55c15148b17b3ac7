unit_tests += files(
  'test_words.c',
)
