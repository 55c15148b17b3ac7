# One program for each file. Each folder adds its files to `unit_tests`.
unit_tests = []
foreach folder : ['base', 'cache', 'capture', 'catalog', 'check', 'command', 'context', 'layer', 'measure', 'model', 'problem', 'reference', 'select', 'tui', 'tune', 'worker']
  subdir(folder)
endforeach

fs = import('fs')
unit_uses = [check, module['ui'], declare_dependency(link_with: opencl_layer_code)]
unit_support = static_library('unit_support', 'main.c', 'support.c', dependencies: unit_uses)
# Under the sanitizers these take as long as all the others together.
slow_tests = ['test_clipping', 'test_trial', 'test_untuned', 'test_what_if']
foreach source : unit_tests
  name = fs.stem(source)
  test(name,
    executable(name, source, link_whole: unit_support, dependencies: unit_uses,
      build_by_default: get_option('tests').enabled()),
    env: {'TUNESCOPE_SOURCE': meson.project_source_root()},
    depends: worker_program,
    suite: name in slow_tests ? 'slow' : 'quick',
    timeout: 600,
  )
endforeach
