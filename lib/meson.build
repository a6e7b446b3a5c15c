lib_includes = include_directories('..')
lib_sources = []
