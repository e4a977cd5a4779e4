executable(
  'bench-worker',
  ['worker.cpp', 'workloads.cpp', 'yardsticks.cpp'],
  cpp_args: '-ffp-contract=fast',
  dependencies: [gradus_lab_dep, op_cases_dep, json],
  include_directories: [test_headers, include_directories('../../examples')],
  override_options: ['optimization=2'],  # as an application would be built
  build_by_default: false,
)
