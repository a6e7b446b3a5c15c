takt = executable('takt',
  files(
    'console.c',
    'display.c',
    'flags.c',
    'help.c',
    'input.c',
    'main.c',
    'report.c',
    'script.c',
  ),
  c_args: '-DTAKT_VERSION="@0@"'.format(meson.project_version()),
  dependencies: core,
  install: true)
