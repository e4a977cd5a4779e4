# The table of ops and the plain loops. They hold no Catch2, so the benchmark can use them too.
op_cases_dep = declare_dependency(
  dependencies: gradus_dep,
  include_directories: test_headers,
  link_with: static_library(
    'op-cases',
    'cases.cpp',
    'closeness.cpp',
    'elementwise_cases.cpp',
    'layer_cases.cpp',
    'loss_cases.cpp',
    'plain.cpp',
    'tensor_cases.cpp',
    dependencies: gradus_dep,
    include_directories: test_headers,
    override_options: ['optimization=1'],
    build_by_default: false,
  ),
)

test(
  'ops',
  executable(
    'ops-tests',
    'digits_test.cpp',
    'errors_test.cpp',
    'fusion_test.cpp',
    'interface_test.cpp',
    'layer_properties_test.cpp',
    'special_values_test.cpp',
    'table_test.cpp',
    'tensor_properties_test.cpp',
    dependencies: [test_dep, op_cases_dep],
    override_options: test_options,
    build_by_default: false,
  ),
  timeout: 300,
)
