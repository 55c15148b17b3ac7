layer_sources = files(
)
