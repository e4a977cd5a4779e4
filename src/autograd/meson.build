core_sources += files(
  'apply.cpp',
  'backward.cpp',
  'derivative.cpp',
  'gradient_sum.cpp',
  'tensor.cpp',
)
bookkeeping_sources += files(
  'capture.cpp',
  'grad.cpp',
  'gradcheck.cpp',
  'history.cpp',
  'picture.cpp',
  'recording.cpp',
  'state_dict.cpp',
)
