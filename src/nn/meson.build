core_sources += files(
  'init.cpp',
  'language.cpp',
  'layers.cpp',
  'module.cpp',
  'presets.cpp',
  'residual.cpp',
  'sequential.cpp',
  'stateless.cpp',
  'summary.cpp',
)
