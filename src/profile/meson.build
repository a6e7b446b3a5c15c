core_sources += files(
  'entries.c',
  'filter.c',
  'frames.c',
  'inlines.c',
  'locator.c',
  'profile.c',
  'quality.c',
  'replay.c',
  'resolver.c',
  'stack_builder.c',
  'stacks.c',
  'time_ranges.c',
)
