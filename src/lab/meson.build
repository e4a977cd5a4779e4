lab_sources += files(
  'assessment.cpp',
  'compare/comparison.cpp',
  'compare/findings.cpp',
  'compare/ledger.cpp',
  'compare/plan.cpp',
  'compare/results.cpp',
  'compare/standings.cpp',
  'compare/summary.cpp',
  'compare/sweep.cpp',
  'csv_text.cpp',
  'format_1.cpp',
  'model_file.cpp',
  'output_folder.cpp',
  'page.cpp',
  'prediction_views.cpp',
  'predictor.cpp',
  'recipe.cpp',
  'report.cpp',
  'seen_rows.cpp',
  'side_by_side.cpp',
  'training_plan.cpp',
  'training_run.cpp',
  'unseen_rows.cpp',
)

# Apart from the rest, so that installing MPI recompiles only this file.
ranks_library = static_library(
  'gradus-ranks',
  'ranks.cpp',
  cpp_args: [lab_flags, mpi.found() ? ['-DGRADUS_MPI', '-DOMPI_SKIP_MPICXX', '-DMPICH_SKIP_MPICXX'] : []],
  dependencies: mpi.partial_dependency(compile_args: true, includes: true),
  include_directories: all_headers,
  override_options: lab_options,
  pic: true,
)

web_files = files(
  'web/line_chart.js',
  'web/page.js',
  'web/predictions.js',
  'web/report.css',
  'web/report.html',
  'web/report.js',
)
subdir('studies')
subdir('teaching')

lab_sources += custom_target(
  output: 'web_files.cpp',
  input: [chart_js, web_files],
  command: [find_program('python3'), files('embed.py'), '@OUTPUT@', '@INPUT@'],
)
