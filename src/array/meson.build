core_sources += files(
  'array.cpp',
  'copy.cpp',
  'dims.cpp',
  'elementwise.cpp',
  'reduce.cpp',
  'walk.cpp',
)
