# The peers that compare.py times. Only the benchmark needs their libraries.
clblast = dependency('clblast', required: false, include_type: 'system')
if clblast.found()
  executable('clblast_peer', 'clblast_peer.c', dependencies: [module['base'], clblast, opencl])
endif

# oneDNN has no pkg-config file, and version 3 changed the API.
onednn = cc.find_library('dnnl', has_headers: 'dnnl.h', required: false)
if onednn.found() and cc.has_header_symbol('dnnl.h', 'dnnl_convolution_forward_desc_init')
  executable('onednn_peer', 'onednn_peer.c', dependencies: [module['base'], onednn])
endif

# For library_speed.py.
executable('library_timer', 'library_timer.c', link_with: libtunescope,
  include_directories: '../../src/api', dependencies: opencl)
