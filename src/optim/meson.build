core_sources += files(
  'elementwise.cpp',
  'inspector.cpp',
  'lbfgs.cpp',
  'line_search.cpp',
  'optimizer.cpp',
  'parameters.cpp',
  'registry.cpp',
  'rules.cpp',
  'watch.cpp',
)
bookkeeping_sources += files('explained_step.cpp', 'scheduler.cpp', 'traced.cpp')
