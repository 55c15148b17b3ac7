# A program looks for the worker in its own folder.
foreach folder : ['.', 'unit', 'fuzz']
  run_command('mkdir', '-p', meson.current_build_dir() / folder, check: true)
  run_command('ln', '-sf', worker_program.full_path(), meson.current_build_dir() / folder, check: true)
endforeach

check = dependency('check', required: get_option('tests'), include_type: 'system')
if check.found()
  subdir('unit')
  subdir('fuzz')
endif
subdir('bench')

executable('host_runner', 'fixtures/host_runner.c', dependencies: module['command'],
  build_by_default: get_option('tests').enabled())
