test(
  'runtime',
  executable(
    'runtime-tests',
    'runtime_test.cpp',
    'host_test.cpp',
    'decimal_test.cpp',
    'cpu_quota_test.cpp',
    cpp_args: get_option('b_sanitize').contains('address') ? '-DGRADUS_ASAN' : [],
    dependencies: [test_dep, openmp],
    include_directories: all_headers,
    override_options: test_options,
    build_by_default: false,
  ),
  env: {'LSAN_OPTIONS': 'suppressions=' + meson.current_source_dir() / 'leaks.txt'},
  timeout: 300,
)
