core_sources += files(
  'augment.cpp',
  'dataset.cpp',
  'normalization.cpp',
  'shared_work.cpp',
  'split.cpp',
)
bookkeeping_sources += files(
  'accuracy.cpp',
  'batches.cpp',
  'checkpoint.cpp',
  'evaluate.cpp',
  'fit.cpp',
  'loss_in_parts.cpp',
  'progress.cpp',
  'replicas.cpp',
  'settings.cpp',
)
