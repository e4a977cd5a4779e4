fs = import('fs')
downloads = meson.project_source_root() / 'downloads'  # see packaging/download.py
brew = find_program('brew', required: false)
homebrew = ''  # the folder of its packages, where compilers do not look by themselves
if brew.found() and not meson.is_cross_build()
  homebrew = run_command(brew, '--prefix', check: true).stdout().strip() / 'opt'
endif

# Eigen and nlohmann-json are headers that only the build needs, so nothing passes them on.
eigen = dependency('eigen3', include_type: 'system').partial_dependency(compile_args: true, includes: true)
json = []
if get_option('files')
  json = dependency(
    'nlohmann_json',
    include_type: 'system',
    not_found_message: 'Install nlohmann-json, or set files=false to do without weight files',
  ).partial_dependency(compile_args: true, includes: true)
endif

# Apple's Clang refuses a plain -fopenmp, and leaves the runtime to Homebrew.
libomp = homebrew / 'libomp'
if (get_option('openmp').allowed() and homebrew != '' and fs.is_dir(libomp)
    and not compiler.has_argument('-fopenmp'))
  openmp_link_flags = ['-L' + libomp / 'lib', '-lomp']
  openmp = declare_dependency(
    compile_args: ['-Xpreprocessor', '-fopenmp', '-isystem' + libomp / 'include'],
    link_args: openmp_link_flags,
  )
else
  openmp = dependency('openmp', required: get_option('openmp'))
  openmp_link_flags = openmp.found() ? ['-fopenmp'] : []
endif
summary('Threads, through OpenMP', openmp.found(), bool_yn: true)

subdir('kernels')
core_sources = []
bookkeeping_sources = []
foreach folder : ['optim', 'runtime', 'array', 'autograd', 'ops', 'nn', 'io', 'train']
  subdir(folder)
endforeach

# No arithmetic happens in these, so they are optimised for the size of an application.
bookkeeping_library = static_library(
  'gradus-bookkeeping',
  bookkeeping_sources,
  cpp_args: core_flags,
  dependencies: json,
  include_directories: all_headers,
  override_options: library_options + ['optimization=s'],
  pic: true,
)

library_settings = {
  'include_directories': all_headers,
  'pic': true,  # so that a host's own shared library can hold the static one
  # A shared library calls its own inline functions, not the copies in a host's debug build.
  'link_args': compiler.get_supported_link_arguments('-Wl,-Bsymbolic-functions'),
  'version': meson.project_version(),
  'soversion': series,
  'install': not (meson.is_subproject() and is_static),
  'install_rpath': is_static ? '' : own_folder,
}
gradus_library = library(
  'gradus',
  core_sources,
  cpp_args: core_flags,
  dependencies: [json, openmp],
  link_whole: [kernel_libraries, bookkeeping_library],
  override_options: library_options,
  kwargs: library_settings,
)

# What every application gets, whichever way it finds the core.
application_flags = ['-fopenmp-simd']
application_link_flags = openmp_link_flags
if is_static
  application_link_flags += is_darwin ? '-Wl,-dead_strip' : '-Wl,--gc-sections'
endif
gradus_dep = declare_dependency(
  compile_args: application_flags,
  include_directories: public_headers,
  link_with: gradus_library,
  link_args: application_link_flags,
)
meson.override_dependency('gradus', gradus_dep)

lab_option = get_option('lab').disable_auto_if(meson.is_subproject())
lab_option = lab_option.require(get_option('files'), error_message: 'it needs files=true')
zlib = dependency('zlib', required: lab_option)
jpeg = dependency('libjpeg', required: lab_option)
exif = dependency('libexif', required: lab_option)
utf8proc = dependency('libutf8proc', required: lab_option)
iconv = dependency('iconv', required: lab_option)
cli11 = dependency('CLI11', include_type: 'system', required: lab_option)

if lab_option.allowed() and homebrew != '' and fs.is_dir(homebrew / 'libcsv')
  csv = declare_dependency(
    compile_args: '-isystem' + homebrew / 'libcsv/include',
    link_args: ['-L' + homebrew / 'libcsv/lib', '-lcsv'],
  )
else
  csv = compiler.find_library('csv', has_headers: 'csv.h', required: lab_option)
endif

# Howard Hinnant's date is one header, which only the build needs. Debian gives it no .pc file.
date_flags = []
if homebrew != '' and fs.is_dir(homebrew / 'howard-hinnant-date')
  date_flags += '-isystem' + homebrew / 'howard-hinnant-date/include'
endif
has_date = compiler.has_header('date/date.h', args: date_flags, required: lab_option)

# What was downloaded comes before what the system has.
compiles_stb = fs.is_dir(downloads / 'stb')
if compiles_stb
  stb = declare_dependency(include_directories: include_directories('../downloads/stb', is_system: true))
else
  stb = dependency('stb', include_type: 'system', required: lab_option)
endif
data_folder = fs.is_dir(downloads / 'fashion-mnist') ? downloads : '/usr/share/datasets'
chart_js = get_option('chartjs')
if fs.is_dir(downloads / 'chartjs')
  chart_js = downloads / 'chartjs/chart.min.js'
endif
lab_option = lab_option.require(
  fs.is_file(chart_js),
  error_message: 'Chart.js is not at @0@; set -Dchartjs, or run "@1@"'.format(
    chart_js,
    'python3 src/packaging/download.py chartjs',
  ),
)

reader_libraries = [zlib, jpeg, stb, exif, csv, utf8proc, iconv]
builds_lab = lab_option.allowed() and cli11.found() and has_date
foreach needed : reader_libraries
  builds_lab = builds_lab and needed.found()
endforeach
summary('gradus-lab and the gradus program', builds_lab, bool_yn: true)

if builds_lab
  mpi = dependency('mpi', language: 'cpp', include_type: 'system', required: get_option('mpi'))
  summary('train and compare under mpirun', mpi.found(), bool_yn: true)
  # All that an application of the lab links, besides the core.
  lab_libraries = reader_libraries + [mpi.partial_dependency(link_args: true, links: true)]
  lab_options = ['cpp_std=c++20', 'optimization=1', 'unity=off']  # the arithmetic is all in the core
  lab_sources = []
  foreach folder : ['cli', 'lab', 'formats']
    subdir(folder)
  endforeach

  gradus_lab_library = library(
    'gradus-lab',
    lab_sources,
    cpp_args: [lab_flags, '-DGRADUS_VERSION="' + meson.project_version() + '"'],
    dependencies: [gradus_dep, json, lab_libraries, cli11],
    link_whole: [formats_library, ranks_library],
    override_options: lab_options,
    kwargs: library_settings,
  )
  gradus_lab_dep = declare_dependency(
    compile_args: vector_flags,  # for a user's own rules
    dependencies: [gradus_dep, lab_libraries],
    link_with: gradus_lab_library,
  )
  meson.override_dependency('gradus-lab', gradus_lab_dep)
endif

if not meson.is_subproject()
  subdir('packaging')
endif
