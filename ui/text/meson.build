ui_sources += files(
  'catalog.c',
  'device.c',
  'display.c',
  'explain.c',
  'render.c',
  'run.c',
  'session.c',
  'table.c',
)
