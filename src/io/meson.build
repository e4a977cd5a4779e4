core_sources += files(
  'atomic_file.cpp',
  'safetensors.cpp',
  'safetensors_header.cpp',
  'weights.cpp',
)
