check = dependency('check', required: get_option('tests'), include_type: 'system')
if check.found()
  subdir('unit')
  subdir('fuzz')
endif
subdir('bench')

executable('host_runner', 'fixtures/host_runner.c', dependencies: module['command'],
  build_by_default: get_option('tests').enabled())
