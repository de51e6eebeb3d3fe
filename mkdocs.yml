site_name: streetdiff
site_dir: build/site
use_directory_urls: false  # so that the built pages open without a server
strict: true
validation:
  anchors: warn
  omitted_files: warn

theme:
  name: readthedocs
  highlightjs: false  # it would come from a CDN
  navigation_depth: 3

extra_css: [manual.css]

nav:
  - index.md
  - guide.md
  - inputs.md
  - app.md
  - method.md
  - checks.md
  - performance.md
  - Reference:
      - reference/commands.md
      - reference/python.md
      - reference/rules.md
      - reference/formats.md
  - contributing.md

hooks: [scripts/docs_hooks.py]
markdown_extensions:
  - pymdownx.superfences
  - toc: {toc_depth: 3}
plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [src]
          options:
            members: false
            heading_level: 2
            separate_signature: true
            show_source: false
            show_bases: false
            show_root_toc_entry: false
            filters: ["!^_"]
