device_sources = files(
)
