foreach topic : ['instruments']
  test(
    'teaching-' + topic,
    find_program('python3'),
    args: files(topic + '_test.py'),
    env: program_environment + {'PYTHONPATH': meson.current_source_dir() / '../cli'},
    depends: programs,
    timeout: 300,
  )
endforeach
