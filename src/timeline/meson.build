core_sources += files(
  'mappings.c',
  'spaces.c',
  'timeline.c',
)
