ui_libraries = [
  dependency('ncursesw', include_type: 'system'),
  dependency('readline', include_type: 'system'),
]
ui_main = files('main.c')
ui_sources = files(
  'batch.c',
  'console.c',
  'line_editor.c',
  'progress_bar.c',
  'shell.c',
  'signals.c',
  'unsaved.c',
)

subdir('text')
subdir('tui')
