lib_includes = include_directories('..')
lib_sources = files(
  'event_names.c',
  'events.c',
  'tracefs.c',
)
