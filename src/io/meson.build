core_sources += files(
  'atomic_file.cpp',
  'checksum.cpp',
  'safetensors.cpp',
)
bookkeeping_sources += files('weights.cpp')
bookkeeping_sources += files(get_option('files') ? 'safetensors_header.cpp' : 'without_files.cpp')
