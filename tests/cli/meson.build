# These run the built programs as a user does. They need only Python's standard library.
program_environment = {'GRADUS': gradus_program.full_path(), 'PYTHONDONTWRITEBYTECODE': '1'}
programs = [gradus_program]
foreach name, example : examples
  program_environment += {'GRADUS_EXAMPLE_' + name: example.full_path()}
  programs += example
endforeach

topics = ['train', 'resume', 'compare', 'sweep', 'regret', 'curvature', 'papers', 'commands', 'tables',
  'columns', 'splits', 'recipe',  'images', 'examples', 'fixtures', 'host', 'keeping']

# They use Open MPI's options, and it leaks memory that a sanitiser would blame on Gradus.
open_mpi = mpi.found() and find_program('ompi_info', required: false).found()
if open_mpi and get_option('b_sanitize') == 'none'
  program_environment += {'MPIRUN': find_program('mpirun').full_path()}
  topics += 'mpi'
endif

foreach topic : topics
  test(
    'cli-' + topic,
    find_program('python3'),
    args: files(topic + '_test.py'),
    env: program_environment,
    depends: programs,
    timeout: 300,
  )
endforeach
