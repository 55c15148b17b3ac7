context_sources = files(
  'caches.c',
  'context.c',
  'default_device.c',
  'devices.c',
  'layers.c',
  'model_plan.c',
  'offline_caches.c',
  'recovery.c',
  'saving.c',
  'times.c',
  'tune_missing.c',
  'tuning.c',
)
