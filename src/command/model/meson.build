command_sources += files(
  'commands.c',
  'coverage.c',
  'describe.c',
  'open.c',
  'outputs.c',
  'planning.c',
  'run.c',
  'tensors.c',
  'tuning.c',
  'verified_plan.c',
)
