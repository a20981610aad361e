# The site's settings. scripts/build_docs.py adds the gallery's and the API reference's pages.
site_name: labimbalance
site_description: Find out whether routine pathology results predict a rare outcome, and how far to trust it.

nav:
  - Home: index.md
  - Tutorial: tutorial.md
  - How-to guides:
      - Read an export: how-to/read-an-export.md
      - Use results over time: how-to/results-over-time.md
      - Run a study: how-to/run-a-study.md
      - Beat the present rule: how-to/beat-the-present-rule.md
      - Sign a report: how-to/sign-a-report.md
      - Make a paper's tables: how-to/tables-for-a-paper.md
      - Score new patients: how-to/score-new-patients.md
      - Put a rule into the LIS: how-to/rule-into-the-lis.md
      - Move to a new site: how-to/new-site.md
      - Monitor a model: how-to/monitoring.md
      - Work from R: how-to/from-r.md
      - Check against R: how-to/check-against-r.md
  - Explanations:
      - explanation/rare-outcomes.md
      - explanation/cross-validation.md
      - explanation/confidence-intervals.md
      - explanation/preparation.md
      - explanation/models.md
      - explanation/model-in-use.md
      - explanation/privacy.md
      - explanation/papers.md
  - Reference:
      - reference/files.md
      - reference/long-exports.md
      - reference/schemas.md
      - reference/formulas.md
      - reference/study.md
      - reference/recipes.md
      - reference/report.md
      - reference/statistics.md
      - reference/scoring.md
      - reference/monitoring.md
      - reference/exports.md
      - reference/saved-files.md
      - reference/command-line.md
      - reference/limits.md
      - reference/differences-from-r.md
      - reference/checks-against-r.md
      - reference/data.md
      - reference/glossary.md
  - API: api.md
  - Gallery: gallery.md
  - Project:
      - performance.md
      - development.md
      - changelog.md

theme:
  font: false
  logo: assets/icon.svg
  favicon: assets/icon.svg
  features:
    - content.code.copy
    - navigation.footer
    - navigation.prune
    - navigation.tabs
    - navigation.top
    - search.highlight
    - toc.follow
  palette:
    - media: "(prefers-color-scheme: light)"
      scheme: default
    - media: "(prefers-color-scheme: dark)"
      scheme: slate
extra_css: [assets/site.css]
extra:
  homepage: index.html
  polyfills: [assets/iframe-worker.js]

# Little more than GitHub's Markdown, so that a page reads the same in both places.
markdown_extensions:
  - admonition
  - attr_list
  - md_in_html
  - tables
  - pymdownx.highlight: {pygments_lang_class: true}
  - pymdownx.superfences
  - toc:
      permalink: true
      slugify: {object: pymdownx.slugs.slugify, kwds: {case: lower}}

plugins:
  - search
  - offline
  - mkdocstrings:
      handlers:
        python:
          options:
            extensions: [docs_site.docstrings]
            docstring_style: numpy
            docstring_section_style: list
            heading_level: 1
            inherited_members: true
            separate_signature: true
            show_bases: false
            show_if_no_docstring: true
            show_labels: false
            show_root_heading: true
            show_source: false
            summary: {attributes: false, functions: true}
