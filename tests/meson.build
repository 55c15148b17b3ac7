check = dependency('check', required: get_option('tests'), include_type: 'system')
if check.found()
  subdir('unit')
endif
subdir('bench')
