takt = executable('takt',
  files(
    'console.c',
    'flags.c',
    'help.c',
    'input.c',
    'main.c',
  ),
  c_args: '-DTAKT_VERSION="@0@"'.format(meson.project_version()),
  dependencies: core,
  install: true)
