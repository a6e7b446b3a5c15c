core_sources += files(
  'arena.c',
  'buffer.c',
  'error.c',
  'file.c',
  'hash_index.c',
  'intern.c',
  'map.c',
  'memory.c',
  'parallel.c',
  'parse.c',
  'path.c',
  'radix_sort.c',
  'rank.c',
  'text.c',
  'warnings.c',
)
core_dependencies += [
  dependency('threads'),
  dependency('libxxhash').partial_dependency(compile_args: true),
  cc.find_library('m'),
]
