test(
  'optim',
  executable(
    'optim-tests',
    'combined_test.cpp',
    'lbfgs_test.cpp',
    'modern_rules_test.cpp',
    'optimizer_test.cpp',
    'rules_test.cpp',
    'schedules_test.cpp',
    'text_rule_test.cpp',
    'value_test.cpp',
    dependencies: [test_dep, op_cases_dep],
    override_options: test_options,
    build_by_default: false,
  ),
  timeout: 300,
)
