site_name: symprior
site_description: Compatible priors and Bayes factors for nested models
strict: true
theme:
  name: readthedocs
validation:
  omitted_files: warn
  anchors: warn
markdown_extensions:
  - pymdownx.arithmatex:
      generic: true
  - pymdownx.highlight
  - pymdownx.superfences
extra_javascript:
  - https://cdn.jsdelivr.net/npm/mathjax@3/es5/tex-mml-chtml.js
nav:
  - index.md
  - Tutorials:
      - reference-values.md
      - generate.md
      - verify.md
      - genotypes.md
  - Reference:
      - methods.md
      - models.md
      - limits.md
      - api.md
      - generated-code.md
      - genotypes-reference.md
      - inference.md
      - performance.md
      - errata.md
  - architecture.md
