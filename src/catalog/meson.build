catalog_sources = files(
)
