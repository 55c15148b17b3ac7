model_libraries = []
model_sources = files(
  'array.c',
  'fold.c',
  'fusion.c',
  'graph.c',
  'inference.c',
  'layers_file.c',
  'model.c',
  'network.c',
  'shape.c',
  'warm_up.c',
)
model_sources += files(
  'lower/activation.c',
  'lower/arithmetic.c',
  'lower/arrange.c',
  'lower/constant.c',
  'lower/emit.c',
  'lower/enlarge.c',
  'lower/inputs.c',
  'lower/lower.c',
  'lower/lowering.c',
  'lower/matrix.c',
  'lower/pad.c',
  'lower/reduce.c',
  'lower/reshape.c',
  'lower/slice.c',
  'lower/take.c',
  'lower/window.c',
  'plan/candidates.c',
  'plan/explain.c',
  'plan/form.c',
  'plan/schedule.c',
  'plan/search.c',
  'plan/share.c',
)

subdir('read')
