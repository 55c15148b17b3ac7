command_sources += files(
  'help.c',
  'session.c',
)
