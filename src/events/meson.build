core_sources += files(
  'counter_csv.c',
  'counter_line.c',
  'formula.c',
)
