core_sources += files(
  'about.c',
  'calls_text.c',
  'csv.c',
  'json.c',
  'report_data.c',
  'report_text.c',
  'table.c',
  'units.c',
  'window.c',
)
