select_sources = files(
  'default_config.c',
  'implementation_map.c',
  'reason.c',
  'verdict.c',
)
