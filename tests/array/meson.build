test(
  'array',
  executable(
    'array-tests',
    'array_test.cpp',
    dependencies: [test_dep, eigen],
    override_options: test_options,
    build_by_default: false,
  ),
  timeout: 300,
)
