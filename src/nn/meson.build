core_sources += files(
  'filter.cpp',
  'folding.cpp',
  'inference.cpp',
  'init.cpp',
  'language.cpp',
  'layers.cpp',
  'plan.cpp',
  'presets.cpp',
  'residual.cpp',
  'sequential.cpp',
  'stateless.cpp',
  'summary.cpp',
)
bookkeeping_sources += files('module.cpp')
