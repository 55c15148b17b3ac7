ui_libraries = [
  dependency('ncursesw', include_type: 'system'),
  dependency('readline', include_type: 'system'),
]
ui_main = files('main.c')
ui_sources = files(
)

subdir('text')
subdir('tui')
