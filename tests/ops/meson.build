# The table of ops has no Catch2 in it, and is optimised, since the benchmark runs it too.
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
    'table_test.cpp',
    dependencies: [test_dep, op_cases_dep],
    override_options: test_options,
    build_by_default: false,
  ),
  timeout: 300,
)
