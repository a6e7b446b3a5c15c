model_sources = files(
  'all.c',
  # Intel
  'intel_crestmont.c',
  'intel_goldencove.c',
  'intel_gracemont.c',
  'intel_icelake.c',
  'intel_skylake.c',

  # AMD
  'amd_zen2.c',
  'amd_zen4.c',

  # Arm
  'arm_neoverse_n1.c',
  'arm_neoverse_v1.c',
  'arm_neoverse_v3.c',

  # IBM
  'ibm_power7.c',
  'ibm_power8.c',
  'ibm_power9.c',
  'ibm_power10.c',
)
