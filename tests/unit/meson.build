cmocka = dependency('cmocka')

unit_tests = [
  'base',
  'binary',
  'counter_csv',
  'code',
  'counters',
  'diff',
  'events',
  'events_sysfs',
  'formula',
  'fuzz_findings',
  'latency',
  'loops',
  'models',
  'packing',
  'range_index',
  'regions',
  'render',
  'report',
  'spaces',
  'stacks',
  'stat',
  'tracepoint',
]

foreach name : unit_tests
  test(name, executable('test_' + name, 'test_' + name + '.c', dependencies: [core, cmocka]))
endforeach

executable('source_probe', 'source_probe.c', dependencies: core)
