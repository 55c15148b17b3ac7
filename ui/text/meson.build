ui_sources += files(
  'device.c',
  'run.c',
)
