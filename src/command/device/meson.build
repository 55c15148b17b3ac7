command_sources += files(
  'commands.c',
  'default.c',
  'doctor.c',
  'listing.c',
)
