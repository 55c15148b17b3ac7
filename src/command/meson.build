command_sources = files(
)

subdir('cache')
subdir('device')
subdir('kernel')
subdir('layers')
subdir('run')
subdir('select')
subdir('session')
subdir('tune')
