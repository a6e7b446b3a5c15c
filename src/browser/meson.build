core_sources += files(
  'annotate.c',
  'annotate_code.c',
  'browser.c',
  'diff.c',
  'diff_code.c',
  'flame.c',
  'report.c',
  'report_outline.c',
  'report_session.c',
  'rows.c',
  'screen.c',
)
core_dependencies += dependency('ncursesw')
