# web/NAME_page.js becomes `const struct html_page NAME_page`.
pages = [
  'diff',
  'latency',
  'profile',
  'regions',
  'stalls',
]

python = import('python').find_installation()
foreach page : pages
  core_sources += custom_target(page + '_page',
    input: page + '_page.js',
    output: page + '_page.c',
    depfile: page + '_page.d',
    depend_files: embed_page,
    command: [python, embed_page, '@INPUT@', '@OUTPUT@', '@DEPFILE@'])
endforeach
