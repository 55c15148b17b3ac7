cache_sources = files(
)
