site_name: ibc-build
site_dir: build/site
strict: true
hooks: [tools/site_pages.py]
theme:
  name: readthedocs
  highlightjs: false
validation:
  anchors: warn
  absolute_links: warn
  unrecognized_links: warn
