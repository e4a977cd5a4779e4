lab_sources += files(
  'explanation.cpp',
  'instruments.cpp',
  'json.cpp',
)

web_files += files(
  '../web/inspector.js',
  '../web/plot.css',
  '../web/plot.js',
)
