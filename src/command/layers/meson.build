command_sources += files(
  'choices.c',
  'find.c',
  'layers.c',
  'listing.c',
  'open.c',
)
