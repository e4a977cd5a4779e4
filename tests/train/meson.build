inference_plugin = shared_module(
  'inference-plugin',
  'inference_plugin.cpp',
  dependencies: gradus_dep,
  include_directories: test_headers,
  override_options: test_options,
  build_by_default: false,
)

test(
  'train',
  executable(
    'train-tests',
    'data_test.cpp',
    'fit_test.cpp',
    'order_test.cpp',
    'scores_test.cpp',
    'metrics_test.cpp',
    'several_test.cpp',
    'source_test.cpp',
    'checkpoint_test.cpp',
    'replicas_test.cpp',
    'allocation_test.cpp',
    'fixtures_test.cpp',
    cpp_args: '-DGRADUS_INFERENCE_PLUGIN="' + inference_plugin.full_path() + '"',
    dependencies: [test_dep, op_cases_dep, compiler.find_library('dl', required: false)],
    link_depends: inference_plugin,
    override_options: test_options,
    build_by_default: false,
  ),
  timeout: 300,
)
