project_environment = {
  'SOURCE_FOLDER': meson.project_source_root(),
  'BUILD_FOLDER': meson.project_build_root(),
  'COMPILER': ' '.join(compiler.cmd_array()),
  'PYTHONDONTWRITEBYTECODE': '1',
}

foreach topic : ['layering', 'manual', 'module_copies', 'setup']
  test(
    topic,
    find_program('python3'),
    args: files(topic + '_test.py'),
    env: project_environment,
    timeout: 300,
  )
endforeach

# These take minutes, so they run only when asked for: ./run test --suite packaging
add_test_setup('quick', exclude_suites: 'packaging', is_default: true)
slow_tests = {'apple-integers': files('apple_integers_test.py')}
foreach way : ['Subproject', 'ExternalProject', 'Archive', 'Homebrew']
  slow_tests += {way.to_lower(): [files('rebuild_test.py'), way]}
endforeach
foreach name, arguments : slow_tests
  test(
    'packaging-' + name,
    find_program('python3'),
    args: arguments,
    env: project_environment,
    suite: 'packaging',
    is_parallel: false,
    timeout: 3600,
  )
endforeach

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
    depends: [gradus_program, gradus_library, gradus_lab_library],
    timeout: 600,
  )
endif
