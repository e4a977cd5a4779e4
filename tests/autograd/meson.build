test(
  'autograd',
  executable(
    'autograd-tests',
    'autograd_test.cpp',
    'eigen_test.cpp',
    'grad_test.cpp',
    'op_test.cpp',
    dependencies: [test_dep, eigen],
    include_directories: all_headers,
    override_options: test_options,
    build_by_default: false,
  ),
  timeout: 300,
)
