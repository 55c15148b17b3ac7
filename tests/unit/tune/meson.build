unit_tests += files(
  'test_contest.c',
  'test_search.c',
)
