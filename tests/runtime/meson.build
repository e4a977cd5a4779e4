test(
  'runtime',
  executable(
    'runtime-tests',
    'runtime_test.cpp',
    'host_test.cpp',
    dependencies: [test_dep, openmp],
    override_options: test_options,
    build_by_default: false,
  ),
  timeout: 300,
)
