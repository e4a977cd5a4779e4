lab_sources += files(
  'explanation.cpp',
  'explanation_page.cpp',
  'explanation_text.cpp',
  'formula.cpp',
  'instruments.cpp',
  'json.cpp',
  'race.cpp',
  'race_results.cpp',
  'rule_check.cpp',
  'surface.cpp',
  'walker.cpp',
)

web_files += files(
  '../web/arithmetic.js',
  '../web/contours.js',
  '../web/inspector.js',
  '../web/plot.css',
  '../web/plot.js',
  '../web/race.css',
  '../web/race.html',
  '../web/race.js',
  '../web/race_plots.js',
)
