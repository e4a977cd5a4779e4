lab_sources += files(
  'best_fixed_point.cpp',
  'box_problem.cpp',
  'box_results.cpp',
  'curvature_log.cpp',
  'curvature_meter.cpp',
  'hessian.cpp',
  'lanczos.cpp',
  'online_softmax.cpp',
  'regret.cpp',
  'regret_results.cpp',
  'regret_theorem.cpp',
)
