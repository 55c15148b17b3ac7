tune_sources = files(
)
