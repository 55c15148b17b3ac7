command_sources = files(
  'command.c',
  'complete.c',
  'dispatch.c',
  'job.c',
  'overwrite.c',
  'parse.c',
  'table.c',
  'words.c',
  'workspace.c',
)

subdir('cache')
subdir('device')
subdir('kernel')
subdir('layers')
subdir('model')
subdir('run')
subdir('select')
subdir('session')
subdir('tune')
