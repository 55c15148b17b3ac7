check_sources = files(
  'case_command.c',
  'case_draw.c',
  'check_case.c',
  'check_run.c',
  'coverage.c',
  'sampler.c',
  'shrink.c',
)
