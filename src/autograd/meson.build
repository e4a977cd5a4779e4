core_sources += files(
  'backward.cpp',
  'gradcheck.cpp',
  'record.cpp',
  'state_dict.cpp',
  'tensor.cpp',
)
