fuzz_targets = files(
  '../fixtures/mock_driver/buffers.c',
  '../fixtures/mock_driver/device.c',
  '../fixtures/mock_driver/effects.c',
  '../fixtures/mock_driver/programs.c',
  '../fixtures/mock_driver/queue.c',
  'caches.c',
  'captures.c',
  'catalog.c',
  'commands.c',
  'findings.c',
  'journals.c',
  'layers.c',
  'models.c',
  'opencl_c.c',
  'openvino.c',
  'pasted.c',
  'problem.c',
  'ptx.c',
  'targets.c',
  'terminal.c',
  'worker.c',
)

test('test_corpus',
  executable('test_corpus', 'test_corpus.c', fuzz_targets, link_whole: unit_support,
    dependencies: unit_uses, build_by_default: get_option('tests').enabled()),
  env: {'TUNESCOPE_SOURCE': meson.project_source_root()},
  suite: 'quick',
  timeout: 600,
)

# It links only with clang and the flags that scripts/fuzz gives.
executable('fuzzer', 'fuzzer.c', fuzz_targets, dependencies: module['ui'],
  link_with: opencl_layer_code, link_depends: worker_program, link_args: '-fsanitize=fuzzer', build_by_default: false)
