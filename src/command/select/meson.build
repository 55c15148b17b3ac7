command_sources += files(
  'catalog.c',
  'compare.c',
  'describe.c',
  'explain.c',
  'settings.c',
  'what_if.c',
)
