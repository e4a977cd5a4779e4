test(
  'teaching-probes',
  executable(
    'probes-tests',
    'probes_test.cpp',
    dependencies: test_dep,
    override_options: test_options,
    build_by_default: false,
  ),
)

# These use the harness and the programs of tests/cli.
foreach topic : ['docs', 'every_tool', 'explain', 'instruments', 'pages', 'surface']
  test(
    'teaching-' + topic,
    find_program('python3'),
    args: files(topic + '_test.py'),
    env: program_environment + {'PYTHONPATH': meson.current_source_dir() / '../cli'},
    depends: programs,
    timeout: 300,
  )
endforeach
