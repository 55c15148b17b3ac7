check = dependency('check', required: get_option('tests'), include_type: 'system')
if check.found()
  subdir('unit')
  subdir('fuzz')
endif
subdir('bench')
