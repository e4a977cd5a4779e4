lab_sources += files(
  'console.cpp',
  'listing.cpp',
  'program.cpp',
)
