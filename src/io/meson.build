core_sources += files(
  'atomic_file.cpp',
  'checksum.cpp',
)
bookkeeping_sources += files('safetensors.cpp', 'weights.cpp')
bookkeeping_sources += files(get_option('files') ? 'safetensors_header.cpp' : 'without_files.cpp')
