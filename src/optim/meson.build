core_sources += files(
  'elementwise.cpp',
  'explained_step.cpp',
  'inspector.cpp',
  'lbfgs.cpp',
  'line_search.cpp',
  'optimizer.cpp',
  'parameters.cpp',
  'registry.cpp',
  'rules.cpp',
  'scheduler.cpp',
  'traced.cpp',
  'watch.cpp',
)
