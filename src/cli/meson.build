lab_sources += files(
  'console.cpp',
  'listing.cpp',
  'program.cpp',
  'teaching_commands.cpp',
  'training_commands.cpp',
)
