runtime_sources = files(
  'executor.c',
  'launches.c',
  'program.c',
  'runtime.c',
)
