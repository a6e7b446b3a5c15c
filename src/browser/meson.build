core_sources += files(
  'browser.c',
  'screen.c',
)
core_dependencies += dependency('ncursesw')
