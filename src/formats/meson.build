lab_sources += files(
  'idx.cpp',
  'input_file.cpp',
  'task.cpp',
)
