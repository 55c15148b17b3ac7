command_sources += files(
  'commands.c',
  'doctor.c',
  'listing.c',
)
