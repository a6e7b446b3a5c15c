core_sources += files(
  'filter.c',
  'frames.c',
  'inlines.c',
  'profile.c',
  'quality.c',
  'replay.c',
  'resolver.c',
  'time_ranges.c',
)
