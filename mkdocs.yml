site_name: featurex
# The pages then open from a folder, with no server.
use_directory_urls: false
hooks: [docs/site_hooks.py]
exclude_docs: |
  *.py
  __pycache__/
theme:
  name: mkdocs
  # It would be fetched from the network.
  highlightjs: false
  navigation_depth: 3
extra_css: [site.css]
markdown_extensions:
  - toc: {permalink: true}
validation:
  omitted_files: warn
  unrecognized_links: warn
  anchors: warn

nav:
  - Start:
      - Overview: index.md
      - tutorial.md
      - guide.md
      - glossary.md
  - Inputs:
      - photos.md
      - review.md
      - landmarks.md
      - templates.md
      - scans.md
      - landmark-files.md
      - fingerprints.md
      - subjects.md
      - ratings.md
      - questionnaires.md
  - Analyses:
      - variables.md
      - pose.md
      - findings.md
      - taxonomy.md
      - traits.md
      - signature.md
      - morphospace.md
      - dimorphism.md
      - measures.md
      - correlations.md
      - relatives.md
  - Pictures:
      - averages.md
      - stimuli.md
  - Keeping a study:
      - report.md
      - study-folder.md
      - performance.md
      - clusters.md
  - Reference:
      - commands.md
      - command-reference.md
      - study-reference.md
      - function-reference.md
      - validation.md
      - references.md
      - changelog.md
  - The project:
      - contributing.md
      - code-map.md
      - models.md
      - demo.md
      - Licence: licence.md
