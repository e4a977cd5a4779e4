# Gradus's side of check.py and make_fixtures.py. It is no test, since they need PyTorch.
executable(
  'parity',
  'driver.cpp',
  dependencies: op_cases_dep,
  override_options: test_options,
  build_by_default: false,
)
