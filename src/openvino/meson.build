openvino_sources = files(
  'candidates.c',
  'check_entries.c',
  'compile.c',
  'counter_reports.c',
  'counters.c',
  'counters_match.c',
  'error_message.c',
  'executed_layer.c',
  'find_config.c',
  'guarded_compile.c',
  'installation.c',
  'kernel_source.c',
  'layer_changes.c',
  'layer_key.c',
  'message_meaning.c',
  'outputs.c',
  'plugin_folder.c',
  'probe.c',
  'run_comparison.c',
  'set_entry.c',
)

openvino_worker_sources = files('worker/c_api.c', 'worker/intercept.c', 'worker/main.c',
  'worker/tensors.c')

null_driver_sources = files('null_driver/memory.c', 'null_driver/objects.c',
  'null_driver/platform.c', 'null_driver/programs.c')
null_driver_simulation = files('null_driver/simulation.c')
null_driver_options = {
  'gnu_symbol_visibility': 'hidden',
  'link_args': '-Wl,--exclude-libs=ALL',
  'implicit_include_directories': false,
}

openvino_sources += files(xml.found() ? 'exec_graph.c' : 'exec_graph_absent.c')
