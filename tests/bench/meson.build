# The peers that compare.py times. Only the benchmark needs their libraries.
clblast = dependency('clblast', required: false, include_type: 'system')
if clblast.found()
  executable('clblast_peer', 'clblast_peer.c', dependencies: [module['base'], clblast, opencl])
endif
