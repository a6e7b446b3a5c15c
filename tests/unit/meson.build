cmocka = dependency('cmocka')

unit_tests = [
  'base',
  'binary',
  'counters',
  'events',
  'events_sysfs',
  'latency',
  'models',
  'packing',
  'regions',
  'render',
  'report',
  'counter_csv',
  'formula',
  'spaces',
  'stat',
  'tracepoint',
]

foreach name : unit_tests
  test(name, executable('test_' + name, 'test_' + name + '.c', dependencies: [core, cmocka]))
endforeach
