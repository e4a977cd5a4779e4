# The same sources, once for each instruction set. Each build gives Eigen a namespace of its own,
# so that the linker never mixes their inline functions, nor an application's.
kernel_sources = files(
  'convolution.cpp',
  'arithmetic.cpp',
  'batch_norm.cpp',
  'convert.cpp',
  'decompositions.cpp',
  'dropout.cpp',
  'functions.cpp',
  'layer_norm.cpp',
  'matmul.cpp',
  'pooling.cpp',
  'ready_convolution.cpp',
  'reduce.cpp',
  'softmax.cpp',
)

instruction_sets = {'baseline': []}
if host_machine.cpu_family() == 'x86_64'
  avx2_flags = ['-mavx2', '-mfma']
  avx512_flags = ['-mavx512f', '-mavx512dq', '-mavx512vl', '-mavx512bw', '-mprefer-vector-width=512']
  instruction_sets += {'avx2': avx2_flags, 'avx512': avx2_flags + avx512_flags}
endif

kernel_flags = core_flags + [
  '-ffp-contract=fast',
  '-Wno-ignored-attributes',
  '-DEIGEN_NO_DEBUG',
  '-DEIGEN_DONT_PARALLELIZE',
]

# Several inline checks at each load of an unrolled tile take five times as long to compile. So the
# tiles stay loops, and their pointers are left to AddressSanitizer alone.
if sanitized and compiler.get_id() == 'clang'
  kernel_flags += [
    '-fno-sanitize=pointer-overflow,null,alignment,object-size',
    '-mllvm', '-pragma-unroll-threshold=0',
    '-fsanitize-address-outline-instrumentation',
    '-Wno-pass-failed',
    '-Wno-unused-command-line-argument',
  ]
endif

kernel_libraries = []
foreach isa, flags : instruction_sets
  kernel_libraries += static_library(
    'kernels-' + isa,
    kernel_sources,
    cpp_args: kernel_flags + flags + ['-DGRADUS_KERNEL_ISA=' + isa, '-DEigen=GradusEigen_' + isa],
    dependencies: eigen,
    include_directories: all_headers,
    override_options: library_options,
    gnu_symbol_visibility: 'hidden',
    pic: true,
  )
endforeach
