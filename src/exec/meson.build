exec_sources = files(
)
