core_sources += files(
  'array.cpp',
  'copy.cpp',
  'dims.cpp',
  'launch.cpp',
  'map.cpp',
  'product.cpp',
  'reduce.cpp',
  'walk.cpp',
)
