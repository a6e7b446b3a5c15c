core_sources += files(
  'machine.c',
  'unwinder.c',
)
