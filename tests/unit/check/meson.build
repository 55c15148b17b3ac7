unit_tests += files(
  'test_sampler.c',
)
