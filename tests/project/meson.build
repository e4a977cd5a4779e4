project_environment = {
  'SOURCE_FOLDER': meson.project_source_root(),
  'BUILD_FOLDER': meson.project_build_root(),
  'COMPILER': ' '.join(compiler.cmd_array()),
  'PYTHONDONTWRITEBYTECODE': '1',
}

test(
  'layering',
  find_program('python3'),
  args: files('layering_test.py'),
  env: project_environment,
)

if instruction_sets.has_key('avx2')
  test(
    'kernel-symbols',
    find_program('python3'),
    args: [files('kernel_symbols_test.py'), kernel_libraries],
    timeout: 300,
  )
endif

# An application of a sanitised build would need the sanitiser's flags too.
if get_option('b_sanitize') == 'none' and not get_option('b_coverage')
  test(
    'install',
    find_program('python3'),
    args: files('install_test.py'),
    env: project_environment,
    depends: gradus_program,
    timeout: 600,
  )
endif
