core_sources += files(
  'formula.c',
)
