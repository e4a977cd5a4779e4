core_sources += files(
  'decimal.cpp',
  'isa.cpp',
  'memory.cpp',
  'parallel.cpp',
  'random.cpp',
  'resources.cpp',
  'text.cpp',
)
bookkeeping_sources += files('cpu_quota.cpp', 'options.cpp')
