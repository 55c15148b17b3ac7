command_sources += files(
  'open.c',
  'recovery.c',
)
