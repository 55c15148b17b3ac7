select_sources = files(
)
