lib_includes = include_directories('..', '../include')
lib_dependencies = [dependency('threads')]

clock_sources = files(
  'clock.c',
  'fork_epoch.c',
  'switch_watch.c',
  'ticks.c',
)
subdir('models')
lib_sources = clock_sources + model_sources + files(
  'counters.c',
  'counters_error.c',
  'counters_plan.c',
  'counters_reader.c',
  'cpu_id.c',
  'event_model.c',
  'event_names.c',
  'event_sysfs.c',
  'event_terms.c',
  'event_traits.c',
  'events.c',
  'model.c',
  'pmu.c',
  'refusal.c',
  'region_store.c',
  'regions.c',
  'tracefs.c',
)

# Threads call back into the library when they exit, so dlclose() must leave it in place.
stay_loaded = '-Wl,-z,nodelete'
lib_settings = {
  'include_directories': lib_includes,
  'dependencies': lib_dependencies,
  'gnu_symbol_visibility': 'hidden',
  # Users link the static library with other compilers than ours.
  'override_options': ['b_lto=false'],
  'install': true,
}

libtakt = both_libraries('takt', lib_sources,
  version: meson.project_version(),
  link_args: [stay_loaded, '-Wl,-z,now', '-Wl,--version-script=' + meson.current_source_dir() / 'exports.map'],
  link_depends: 'exports.map',
  kwargs: lib_settings)

# Bound at once, so that a signal handler's first call never runs the dynamic linker.
shared_library('takt-preload', clock_sources, 'preload.c',
  link_args: [stay_loaded, '-Wl,-z,now'] + (cc.has_function('dlsym') ? [] : ['-ldl']),
  kwargs: lib_settings)

install_headers('../include/takt.h')
import('pkgconfig').generate(libtakt,
  name: 'takt',
  description: 'Measures a thread from inside, without entering the kernel',
  libraries_private: stay_loaded)
