model_sources += files('data_files.c', 'example.c', 'npy.c', 'read.c')

# ONNX's own schema is compiled here, so none of it is copied into the project.
protobuf = dependency('libprotobuf-c', required: get_option('onnx'), include_type: 'system')
protoc = find_program('protoc-c', required: get_option('onnx'))
schema_folder = ''
foreach prefix : ['/usr', '/usr/local', get_option('prefix')]
  if import('fs').exists(prefix / 'include/onnx/onnx.proto')
    schema_folder = prefix / 'include/onnx'
  endif
endforeach
if get_option('onnx').enabled() and schema_folder == ''
  error('onnx/onnx.proto was not found: install libonnx-dev')
endif

if protobuf.found() and protoc.found() and schema_folder != ''
  schema = custom_target('onnx_schema',
    input: schema_folder / 'onnx.proto',
    output: ['onnx.pb-c.c', 'onnx.pb-c.h'],
    command: [protoc, '--proto_path', schema_folder, '--c_out', '@OUTDIR@', '@INPUT@'],
  )
  model_libraries += declare_dependency(
    link_with: static_library('onnx_schema', schema, dependencies: protobuf, c_args: '-w'),
    sources: schema[1],
    compile_args: ['-isystem', meson.current_build_dir()],
    dependencies: protobuf,
  )
  model_sources += files('onnx_depth_limit.c', 'onnx.c', 'onnx_fused.c', 'onnx_tensor.c')
else
  model_sources += files('onnx_absent.c')
endif

xml = dependency('libxml-2.0', required: get_option('openvino_ir'), include_type: 'system')
if xml.found()
  # Only its headers: see xml.h.
  model_libraries += [xml.partial_dependency(compile_args: true, includes: true), cc.find_library('dl')]
  model_sources += files('ir.c', 'ir_attributes.c', 'ir_translate.c', 'xml.c')
else
  model_sources += files('ir_absent.c')
endif
