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
nav:
  - Home: README.md
  - Guides:
      - docs/tutorial.md
      - docs/guide-scale.md
      - docs/guide-language-model.md
  - Sentences and tasks:
      - docs/corpora.md
      - docs/codebook.md
      - docs/triage.md
      - docs/parsing.md
      - docs/tasks.md
      - docs/gold.md
  - Judgments and labels:
      - docs/collecting.md
      - docs/hosting.md
      - docs/prolific.md
      - docs/language-models.md
      - docs/voting.md
      - docs/backups.md
  - Models and results:
      - docs/models.md
      - docs/positions.md
      - docs/publishing.md
  - Reference:
      - docs/commands.md
      - docs/reference.md
      - docs/python.md
      - docs/files.md
      - docs/scale.md
      - docs/method.md
      - docs/results.md
      - docs/development.md
      - CHANGELOG.md
