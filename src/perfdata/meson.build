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
  'tracepoint.c',
  'tracepoint_eval.c',
  'tracepoint_expr.c',
  'tracepoint_pointer.c',
  'tracepoint_print.c',
  'visit.c',
  'visit_ordered.c',
)
core_dependencies += dependency('libzstd')
core_dependencies += dependency('libtraceevent', include_type: 'system')
