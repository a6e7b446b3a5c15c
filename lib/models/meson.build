model_sources = files(
  'all.c',
  # Intel
  'intel_crestmont.c',
  'intel_goldencove.c',
  'intel_gracemont.c',
  'intel_icelake.c',
  'intel_skylake.c',

  # AMD

  # Arm

  # IBM
)
