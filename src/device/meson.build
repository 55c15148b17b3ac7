device_sources = files(
  'device.c',
  'profile.c',
)
