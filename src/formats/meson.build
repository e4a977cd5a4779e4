formats_sources = files(
  'array_folder.cpp',
  'cell_text.cpp',
  'cifar.cpp',
  'column_numbers.cpp',
  'csv_layout.cpp',
  'csv_reader.cpp',
  'csv_table.cpp',
  'features.cpp',
  'gallery.cpp',
  'idx.cpp',
  'image.cpp',
  'image_folder.cpp',
  'input_file.cpp',
  'jpeg.cpp',
  'message_text.cpp',
  'npy.cpp',
  'png_chunks.cpp',
  'samples.cpp',
  'table.cpp',
  'table_task.cpp',
  'target.cpp',
  'task.cpp',
  'text_file.cpp',
  'variable.cpp',
  compiles_stb ? 'stb.cpp' : [],
)
formats_flags = [lab_flags, date_flags, '-DGRADUS_DATA="' + data_folder + '"']

# Apart from the rest of gradus-lab, so that the loops over cells and pixels are optimised further.
formats_library = static_library(
  'formats',
  formats_sources,
  cpp_args: formats_flags,
  dependencies: reader_libraries,
  include_directories: all_headers,
  override_options: library_options,
  pic: true,
)
