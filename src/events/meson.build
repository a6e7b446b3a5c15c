core_sources += files(
  'catalog.c',
  'counter_csv.c',
  'counter_line.c',
  'formula.c',
  'generic_model.c',
  'packing.c',
  'vendor.c',
)
cc.check_header('perfmon/pfmlib.h', required: true)
core_dependencies += cc.find_library('dl', required: false)
