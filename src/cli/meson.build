takt = executable('takt',
  files(
    'annotate.c',
    'completion.c',
    'console.c',
    'diff.c',
    'display.c',
    'doctor.c',
    'export.c',
    'flags.c',
    'from_perf.c',
    'help.c',
    'input.c',
    'list.c',
    'main.c',
    'manual.c',
    'record.c',
    'record_flags.c',
    'regions.c',
    'report.c',
    'result_file.c',
    'sched_latency.c',
    'sched_record.c',
    'sched_timehist.c',
    'script.c',
    'shrunk_file.c',
    'stalls.c',
    'stat.c',
  ),
  c_args: '-DTAKT_VERSION="@0@"'.format(meson.project_version()),
  dependencies: core,
  install: true)

# takt itself prints these, so a cross build has none.
if meson.can_run_host_binaries()
  meson.add_install_script(find_program('../../scripts/install-help'), takt,
    get_option('mandir'), get_option('datadir'))
endif
