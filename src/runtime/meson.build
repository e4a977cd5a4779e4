core_sources += files(
  'isa.cpp',
  'memory.cpp',
  'options.cpp',
  'parallel.cpp',
  'random.cpp',
  'text.cpp',
)
