unit_tests += files(
  'test_expected_content.c',
  'test_problem_file.c',
  'test_problem_space.c',
)
