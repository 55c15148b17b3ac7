unit_tests += files(
  'test_data.c',
  'test_figures.c',
  'test_geometry.c',
  'test_input.c',
)
