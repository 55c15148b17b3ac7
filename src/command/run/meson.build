command_sources += files(
  'baseline.c',
  'bench.c',
  'bench_report.c',
  'commands.c',
  'configs.c',
  'description.c',
  'export.c',
  'export_file.c',
  'inspect.c',
  'measure.c',
  'pick.c',
  'times.c',
)
