project('tunescope', 'c',
  version: '0.1.0',
  license: 'Apache-2.0',
  meson_version: '>= 0.61',
  default_options: ['c_std=c11', 'warning_level=2', 'buildtype=release', 'optimization=2'],
)

cc = meson.get_compiler('c')
add_project_arguments(
  '-D_GNU_SOURCE',
  '-DCL_TARGET_OPENCL_VERSION=120',
  '-DTUNESCOPE_VERSION="@0@"'.format(meson.project_version()),
  cc.get_supported_arguments(
    '-Wconversion', '-Wno-sign-conversion', '-Wformat=2', '-Wmissing-prototypes', '-Wshadow',
    '-Wstrict-prototypes', '-Wundef', '-Wvla', '-Wwrite-strings',
    # Tables leave out the fields that are zero, and labels may be cut to fit.
    '-Wno-missing-field-initializers', '-Wno-format-truncation',
  ),
  language: 'c',
)

everywhere = [
  dependency('libcjson', include_type: 'system'),
  dependency('threads'),
  cc.find_library('m'),
]
opencl = dependency('OpenCL')
# The program opens the loader at run time.
opencl_api = [opencl.partial_dependency(compile_args: true), cc.find_library('dl', required: false)]

subdir('src')
subdir('cache')
subdir('ui')

# Each module: its folder, its sources, the modules it may include, and its own libraries.
modules = [
  ['src/base', base_sources, [], []],
  ['src/layer', layer_sources, ['base'], []],
  ['src/device', device_sources, ['base'], opencl_api],
  ['src/catalog', catalog_sources, ['device', 'layer'], []],
  ['cache', cache_sources, ['device', 'layer'], []],
  ['src/select', select_sources, ['catalog', 'cache'], []],
  ['src/reference', reference_sources, ['catalog'], []],
  ['src/runtime', runtime_sources, ['catalog'], opencl_api],
  ['src/worker', [worker_stamp, worker_sources], ['reference', 'runtime'], opencl_api],
  ['src/measure', measure_sources, ['worker', 'select'], []],
  ['src/check', check_sources, ['measure'], []],
  ['src/model', model_sources, ['measure'], model_libraries],
  ['src/problem', problem_sources, ['model'], opencl_api],
  ['src/openvino', openvino_sources, ['model'], opencl_api + model_libraries],
  ['src/tune', tune_sources, ['openvino', 'problem'], [dependency('zlib')]],
  ['src/capture', capture_sources, ['problem'], opencl_api],
  ['src/context', context_sources, ['check', 'model', 'tune', 'capture', 'openvino'], []],
  ['src/api', api_sources, ['context'], opencl_api],
  ['src/command', command_sources, ['context'], []],
  ['ui', ui_sources, ['command'], ui_libraries],
]

# A module's include path holds a link to its own folder and nothing else, so an include that
# points the wrong way doesn't compile.
module = {}
foreach row : modules
  name = row[0].split('/')[-1]
  view = meson.current_build_dir() / 'include' / name
  run_command('mkdir', '-p', view, check: true)
  run_command('ln', '-sfn', meson.current_source_dir() / row[0], view / name, check: true)
  uses = [declare_dependency(compile_args: '-I' + view)] + everywhere
  foreach used : row[2]
    uses += module[used]
  endforeach
  archive = []
  if row[1].length() > 0
    archive = static_library(name, row[1],
      dependencies: uses + row[3], implicit_include_directories: false)
  endif
  module += {name: declare_dependency(link_with: archive, dependencies: uses)}
endforeach

worker_program = executable('tunescope-worker', worker_main, dependencies: module['worker'],
  implicit_include_directories: false, install: true, install_dir: worker_folder)
# It exports the OpenCL functions that it intercepts.
openvino_worker = executable('tunescope-openvino-worker', openvino_worker_sources,
  dependencies: [module['openvino'], opencl_api], link_args: '-Wl,--export-dynamic-symbol=cl*',
  implicit_include_directories: false, install: true, install_dir: worker_folder)
null_driver = shared_module('tunescope-null-driver', null_driver_sources, null_driver_simulation,
  dependencies: [module['openvino'], opencl_api], kwargs: null_driver_options,
  install: true, install_dir: worker_folder)
# It is loaded into other people's programs, so it links nothing of ours.
opencl_layer_code = static_library('opencl_layer', opencl_layer_sources,
  dependencies: [module['capture'].partial_dependency(compile_args: true), opencl_api[0]],
  gnu_symbol_visibility: 'hidden', implicit_include_directories: false)
opencl_layer = shared_library('tunescope-layer', link_whole: opencl_layer_code,
  dependencies: dependency('threads'), link_args: ['-Wl,-z,nodelete', '-Wl,-Bsymbolic'],
  install: true, install_dir: worker_folder)
tunescope = executable('tunescope', ui_main,
  link_depends: [worker_program, openvino_worker, null_driver, opencl_layer],
  dependencies: module['ui'], implicit_include_directories: false, install: true)

libtunescope = shared_library('tunescope', version: library_version,
  dependencies: module['api'].as_link_whole(), link_depends: [api_exports, worker_program],
  link_args: '-Wl,--version-script=' + api_exports, install: true)

install_data('scripts/tunescope-slurm', install_dir: get_option('bindir'), install_mode: 'rwxr-xr-x')

install_data('completions/tunescope.bash', rename: 'tunescope',
  install_dir: get_option('datadir') / 'bash-completion' / 'completions')
install_data('completions/tunescope.zsh', rename: '_tunescope',
  install_dir: get_option('datadir') / 'zsh' / 'site-functions')
install_subdir('examples', install_dir: get_option('datadir') / 'doc' / 'tunescope')
install_subdir('docs', install_dir: get_option('datadir') / 'doc' / 'tunescope')
install_data('README.md', 'CHANGELOG.md', 'LICENSE', install_dir: get_option('datadir') / 'doc' / 'tunescope')

subdir('man')
subdir('tests')
