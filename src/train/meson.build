core_sources += files(
  'augment.cpp',
  'batches.cpp',
  'dataset.cpp',
  'evaluate.cpp',
  'prepare.cpp',
  'shared_work.cpp',
)
bookkeeping_sources += files(
  'accuracy.cpp',
  'checkpoint.cpp',
  'fit.cpp',
  'loss_in_parts.cpp',
  'progress.cpp',
  'replicas.cpp',
  'settings.cpp',
)
