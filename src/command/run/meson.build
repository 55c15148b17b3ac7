command_sources += files(
  'baseline.c',
  'bench.c',
  'bench_report.c',
  'commands.c',
  'configs.c',
  'description.c',
  'export.c',
  'inspect.c',
  'measure.c',
  'pick.c',
  'times.c',
)
