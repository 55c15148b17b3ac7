device_sources = files(
  'device.c',
  'drivers.c',
  'intel.c',
  'opencl.c',
  'profile.c',
  'query.c',
  'settings.c',
)
