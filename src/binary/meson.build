core_sources += files(
  'binary.c',
  'cache.c',
  'debug_file.c',
  'demangle.c',
  'eh_frame.c',
  'elf_file.c',
  'elf_symbols.c',
  'evidence.c',
  'identity.c',
  'jit_map.c',
  'kallsyms.c',
  'keep.c',
  'load_file.c',
  'load_kernel.c',
  'plt.c',
  'running_kernel.c',
  'symbol_table.c',
)
core_dependencies += [
  dependency('libelf'),
  dependency('liblzma'),
  cc.find_library('iberty', has_headers: 'libiberty/demangle.h'),
]
