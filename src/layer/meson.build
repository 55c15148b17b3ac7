layer_sources = files(
  'features.c',
  'field.c',
  'field_value.c',
  'identity.c',
  'key.c',
  'layer.c',
  'list.c',
  'shape.c',
  'spec.c',
  'tensor.c',
  'variants.c',
  'weights_layout.c',
)
