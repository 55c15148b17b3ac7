command_sources += files(
  'find.c',
  'layers.c',
  'open.c',
)
