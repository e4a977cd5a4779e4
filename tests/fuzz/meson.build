fuzz_targets = [
  'safetensors',
  'idx',
  'cifar',
  'npy',
  'table',
  'options',
  'model_language',
  'formula',
  'rule',
  'model_file',
  'checkpoint',
]
fuzz_headers = [all_headers, test_headers]

# libFuzzer comes with Clang. Other builds only list the files, for clang-tidy.
if compiler.get_id() != 'clang' or not get_option('b_sanitize').contains('address')
  fuzz_sources = ['driver.cpp']
  foreach name : fuzz_targets
    fuzz_sources += name + '.cpp'
  endforeach
  static_library(
    'fuzz-targets',
    fuzz_sources,
    dependencies: zlib,
    include_directories: fuzz_headers,
    build_by_default: false,
  )
  subdir_done()
endif

# The code that the targets reach, compiled again to tell libFuzzer which way each branch went.
# The kernels parse nothing, and are taken as they are.
fuzzed_library = static_library(
  'fuzzed',
  core_sources,
  bookkeeping_sources,
  formats_sources,
  '../../src/lab/csv_text.cpp',
  '../../src/lab/model_file.cpp',
  '../../src/lab/seen_rows.cpp',
  '../../src/lab/predictor.cpp',
  '../../src/lab/teaching/formula.cpp',
  'driver.cpp',
  cpp_args: core_flags + formats_flags + '-fsanitize=fuzzer-no-link',
  dependencies: [json, reader_libraries],
  include_directories: fuzz_headers,
  link_whole: kernel_libraries,
  override_options: library_options,
  build_by_default: false,
)

fuzzers = []
foreach name : fuzz_targets
  fuzzers += executable(
    name,
    name + '.cpp',
    include_directories: fuzz_headers,
    link_args: '-fsanitize=fuzzer',
    link_with: fuzzed_library,
    override_options: test_options,
    build_by_default: false,
  )
endforeach
alias_target('fuzzers', fuzzers)
