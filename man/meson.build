install_man(
  'tunescope-layers.5',
  'tunescope-manifest.5',
  'tunescope.1',
)
