core_sources += files(
  'filter.c',
  'frames.c',
  'profile.c',
  'quality.c',
  'replay.c',
  'resolver.c',
  'time_ranges.c',
)
