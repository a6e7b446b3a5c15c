# Instrumented code is slow to compile, so this takes only what the parsers need.
fs = import('fs')
whole_folders = ['lib', 'models', 'base', 'perfdata', 'binary', 'timeline', 'unwind', 'profile']
unused = ['clock', 'code', 'counters', 'counters_error', 'counters_plan',
  'counters_reader', 'decode_arm64', 'decode_x86', 'keep', 'region_store', 'regions', 'source_text',
  'switch_watch', 'ticks', 'writer', 'writer_features', 'x86_text']
parser_sources = files(
  '../src/analysis/histogram.c',
  '../src/analysis/regions.c',
  '../src/capture/region_reader.c',
  '../src/capture/tasks.c',
  '../src/events/counter_csv.c',
  '../src/events/counter_line.c',
)
foreach source : core_sources
  path = '@0@'.format(source)
  if fs.name(fs.parent(path)) in whole_folders and fs.stem(path) not in unused
    parser_sources += source
  endif
endforeach

fuzz_settings = {
  'include_directories': src_includes,
  'dependencies': core_dependencies,
  'c_args': ['-fsanitize=fuzzer-no-link', '-fno-sanitize-recover=all', '-gline-tables-only'],
}
parsers = static_library('parsers', parser_sources, kwargs: fuzz_settings)

wrapped = ['binary_open_image', 'load_file', 'load_jit_map', 'load_kernel', 'load_module',
  'spaces_init', 'takt_tracefs_open']
executable('fuzz',
  files('binaries.c', 'isolation.c', 'jit_follower.c', 'main.c', 'recordings.c', 'regions.c',
    'texts.c'),
  link_with: parsers,
  link_args: ['-fsanitize=fuzzer', '-Wl,--wrap=' + ',--wrap='.join(wrapped)],
  kwargs: fuzz_settings)
