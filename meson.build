project('takt', 'c',
  version: '0.1.0',
  license: 'MIT',
  meson_version: '>=0.61',
  default_options: ['c_std=gnu17', 'warning_level=2', 'buildtype=debugoptimized', 'libdir=lib'])

cc = meson.get_compiler('c')
add_project_arguments(
  '-D_GNU_SOURCE', '-D_FILE_OFFSET_BITS=64',
  '-Wshadow', '-Wformat=2', '-Wmissing-prototypes', '-Wstrict-prototypes', '-Wvla',
  '-Wno-missing-field-initializers', '-Wno-format-nonliteral',
  language: 'c')

# With gcc's shared runtimes, UBSan ignores log_path, by which the test runner finds reports.
if get_option('b_sanitize') == 'address,undefined' and cc.get_id() == 'gcc'
  add_project_link_arguments('-static-libasan', '-static-libubsan', language: 'c')
endif

subdir('lib')
if get_option('command')
  core_sources = lib_sources
  embed_page = files('scripts/embed_page.py')
  subdir('web')
  subdir('src')
endif

# Laid out as in the source, so that the links between them hold.
doc_dir = get_option('datadir') / 'doc/takt'
install_data('CHANGELOG.md', 'LICENSE', 'README.md', install_dir: doc_dir)
install_subdir('docs', install_dir: doc_dir)
install_subdir('examples', install_dir: doc_dir)
install_subdir('include', install_dir: doc_dir)

if get_option('tests')
  subdir('tests')
endif
if get_option('fuzz')
  subdir('fuzz')
endif
