test(
  'optim',
  executable(
    'optim-tests',
    'lbfgs_test.cpp',
    'optimizer_test.cpp',
    'rules_test.cpp',
    'schedules_test.cpp',
    dependencies: [test_dep, op_cases_dep],
    override_options: test_options,
    build_by_default: false,
  ),
  timeout: 300,
)
