embedded_table = custom_target('embedded_files',
  output: 'embedded_files.c',
  depfile: 'embedded_files.d',
  command: [find_program('../../scripts/embed'), meson.project_source_root(), '@OUTPUT@',
            '@DEPFILE@', 'cache/offline', 'examples', 'kernels'],
)

base_sources = [embedded_table] + files(
  'alloc.c',
  'document.c',
  'embedded.c',
  'error.c',
  'file.c',
  'json.c',
  'map.c',
  'names.c',
  'number.c',
  'parallel.c',
  'statistics.c',
  'task.c',
  'text.c',
  'vector.c',
)
