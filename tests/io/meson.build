test(
  'io',
  executable(
    'io-tests',
    'io_test.cpp',
    dependencies: test_dep,
    override_options: test_options,
    build_by_default: false,
  ),
  timeout: 300,
)
