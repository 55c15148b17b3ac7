model_libraries = []
model_sources = files(
)
