lab_sources += files(
  'comparison.cpp',
  'comparison_results.cpp',
  'csv_text.cpp',
  'explanation.cpp',
  'model_file.cpp',
  'output_folder.cpp',
  'recipe.cpp',
  'report.cpp',
  'training_run.cpp',
)

lab_sources += custom_target(
  output: 'web_files.cpp',
  input: [chart_js, 'web/report.html', 'web/report.css', 'web/report.js'],
  command: [find_program('python3'), files('embed.py'), '@OUTPUT@', '@INPUT@'],
)
