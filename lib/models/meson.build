model_sources = files(
  'all.c',
  # Intel

  # AMD

  # Arm

  # IBM
)
