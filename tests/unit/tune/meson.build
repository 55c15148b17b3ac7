unit_tests += files(
  'test_comparison.c',
  'test_journal.c',
  'test_plugin_outputs.c',
  'test_recording.c',
  'test_report.c',
  'test_schedule.c',
  'test_search.c',
  'test_targets.c',
  'test_untuned.c',
)
