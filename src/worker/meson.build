prefix = get_option('prefix')
worker_folder = get_option('libexecdir') / 'tunescope'
worker_stamp = custom_target('worker_stamp',
  output: 'worker_stamp.c',
  depfile: 'worker_stamp.d',
  command: [find_program('../../scripts/stamp-worker'), meson.project_source_root(), '@OUTPUT@',
            '@DEPFILE@', prefix / worker_folder, prefix / get_option('bindir'),
            prefix / get_option('libdir'), 'src/base', 'src/layer', 'src/device', 'src/catalog',
            'src/reference', 'src/runtime', 'src/worker', 'src/openvino'],
)

worker_main = files('serve/main.c')
worker_sources = files(
  'device_lock.c',
  'discovery.c',
  'executable.c',
  'graph.c',
  'memory_plan.c',
  'message.c',
  'pool.c',
  'process.c',
  'protocol.c',
  'protocol_plan.c',
  'serve/bound_memory.c',
  'serve/buffer.c',
  'serve/check_arguments.c',
  'serve/clock_check.c',
  'serve/dispatch.c',
  'serve/served_graph.c',
  'serve/served_trial.c',
  'serve/spin_kernel.c',
  'serve/state.c',
  'serve/trial_timing.c',
  'wait.c',
  'worker.c',
)
