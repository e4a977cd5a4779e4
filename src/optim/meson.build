core_sources += files(
  'elementwise.cpp',
  'lbfgs.cpp',
  'line_search.cpp',
  'optimizer.cpp',
  'parameters.cpp',
  'registry.cpp',
  'rules.cpp',
  'scheduler.cpp',
  'traced.cpp',
)
