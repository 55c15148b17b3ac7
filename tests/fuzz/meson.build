test('test_corpus',
  executable('test_corpus', 'test_corpus.c', 'targets.c', link_whole: unit_support,
    dependencies: unit_uses, build_by_default: get_option('tests').enabled()),
  env: {'TUNESCOPE_SOURCE': meson.project_source_root()},
  timeout: 600,
)

# It links only with clang and the flags that scripts/fuzz gives.
executable('fuzzer', 'fuzzer.c', 'targets.c', dependencies: module['ui'],
  link_args: '-fsanitize=fuzzer', build_by_default: false)
