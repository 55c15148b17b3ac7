measure_sources = files(
  'baseline.c',
  'bench.c',
  'bench_trials.c',
  'candidate.c',
  'headroom.c',
  'roofline.c',
  'shared_reference.c',
  'trial.c',
  'verify_cache.c',
  'verify_choices.c',
)
