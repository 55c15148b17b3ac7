install_man(
  'tunescope-cache.5',
  'tunescope-layers.5',
  'tunescope-manifest.5',
  'tunescope.1',
)
