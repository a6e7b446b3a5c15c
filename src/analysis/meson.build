core_sources += files(
  'call_tree.c',
  'grouping.c',
  'histogram.c',
  'regions.c',
  'report.c',
  'sort_keys.c',
  'stalls.c',
  'stalls_file.c',
  'stalls_live.c',
  'stat.c',
)
