test(
  'lab',
  executable(
    'lab-tests',
    'curvature_test.cpp',
    'folder_test.cpp',
    'lab_test.cpp',
    'regret_test.cpp',
    dependencies: [test_dep, gradus_lab_dep],
    override_options: test_options,
    build_by_default: false,
  ),
  timeout: 300,
)
