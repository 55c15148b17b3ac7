measure_sources = files(
  'baseline.c',
  'bench.c',
  'bench_trials.c',
  'candidate.c',
  'compiler_report.c',
  'headroom.c',
  'offline_compiler.c',
  'roofline.c',
  'shared_reference.c',
  'trial.c',
  'verify_cache.c',
  'verify_choices.c',
)
