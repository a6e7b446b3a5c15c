src_includes = [include_directories('.'), lib_includes]
core_dependencies = []

# In layer order: a folder includes only from those above it.
subdir('base')
subdir('perfdata')
subdir('binary')
subdir('events')
subdir('timeline')
subdir('unwind')
subdir('capture')
subdir('profile')
subdir('analysis')
subdir('render')
subdir('browser')

core = declare_dependency(
  link_with: static_library('takt-core', core_sources,
    include_directories: src_includes, dependencies: core_dependencies),
  include_directories: src_includes,
  dependencies: core_dependencies)

subdir('cli')
