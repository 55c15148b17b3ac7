ui_sources += files(
  'catalog.c',
  'device.c',
  'display.c',
  'explain.c',
  'kernel_check.c',
  'render.c',
  'run.c',
  'session.c',
  'table.c',
  'trials.c',
  'tune.c',
)
