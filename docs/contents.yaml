# The site's navigation. The README lists the same pages.
root: README
subtrees:
  - caption: Getting started
    entries:
      - file: docs/tutorial
      - file: docs/plugins
      - file: docs/from-clrs
  - caption: How to
    entries:
      - file: docs/own
      - file: docs/traces
      - file: docs/transfer
      - file: docs/equal-terms
      - file: docs/adding-a-row
      - file: docs/scale
      - file: docs/contributing
  - caption: Explanation
    entries:
      - file: docs/alignment
      - file: docs/shifts
      - file: docs/results
      - file: docs/leaderboard
      - file: docs/performance
  - caption: Reference
    entries:
      - file: docs/reference
      - file: docs/api
      - file: docs/tasks
      - file: docs/architectures
      - file: docs/suites
      - file: docs/gallery
      - file: docs/tables
      - file: docs/format
      - file: docs/glossary
