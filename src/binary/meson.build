core_sources += files(
  'binary.c',
  'cache.c',
  'code.c',
  'code_image.c',
  'code_names.c',
  'debug_file.c',
  'decode_arm64.c',
  'decode_x86.c',
  'decoder.c',
  'demangle.c',
  'dwarf_files.c',
  'dwarf_image.c',
  'dwarf_index.c',
  'dwarf_lines.c',
  'dwarf_names.c',
  'eh_frame.c',
  'elf_file.c',
  'elf_symbols.c',
  'evidence.c',
  'identity.c',
  'jit_map.c',
  'kallsyms.c',
  'keep.c',
  'linkage.c',
  'load_file.c',
  'load_kernel.c',
  'plt.c',
  'range_index.c',
  'running_kernel.c',
  'source.c',
  'source_text.c',
  'symbol_table.c',
  'unwind_rules.c',
  'x86_text.c',
)
core_dependencies += [
  cc.find_library('deflate', has_headers: 'libdeflate.h'),
  dependency('libdw'),
  dependency('libelf'),
  dependency('liblzma'),
  cc.find_library('iberty', has_headers: 'libiberty/demangle.h'),
]

# These are loaded when they are needed, so only their headers count here.
foreach header : ['Zydis/Zydis.h', 'capstone/capstone.h']
  cc.has_header(header, required: true)
endforeach
