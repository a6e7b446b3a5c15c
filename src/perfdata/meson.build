core_sources += files(
  'block_reader.c',
  'container.c',
  'cycle_rate.c',
  'event.c',
  'events.c',
  'features.c',
  'files.c',
  'index.c',
  'recording.c',
  'records.c',
  'sample.c',
  'scan.c',
  'spool.c',
  'visit.c',
  'visit_ordered.c',
)
core_dependencies += dependency('libzstd')
