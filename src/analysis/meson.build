core_sources += files(
  'call_tree.c',
  'grouping.c',
  'report.c',
  'sort_keys.c',
)
