command_sources += files(
  'missing.c',
  'options.c',
  'replay.c',
  'request.c',
  'steer.c',
  'trials.c',
  'tune.c',
  'verify.c',
)
