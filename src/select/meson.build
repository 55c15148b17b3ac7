select_sources = files(
  'cached.c',
  'default_config.c',
  'findings.c',
  'implementation_map.c',
  'moves.c',
  'nearest.c',
  'passed_over.c',
  'reason.c',
  'selector.c',
  'snapshot.c',
  'verdict.c',
  'what_if.c',
)
