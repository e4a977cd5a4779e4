test(
  'train',
  executable(
    'train-tests',
    'data_test.cpp',
    'fit_test.cpp',
    'checkpoint_test.cpp',
    'allocation_test.cpp',
    dependencies: test_dep,
    override_options: test_options,
    build_by_default: false,
  ),
  timeout: 300,
)
