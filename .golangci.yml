version: "2"

run:
  build-tags: [e2e]

linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - errorlint
    - gochecknoinits # every init is paid for before every tool call
    - gocritic
    - misspell
    - nolintlint
    - revive
    - unconvert
  settings:
    gocritic:
      disabled-checks: [argOrder] # it mistakes a search in a constant set of letters for swapped arguments
  exclusions:
    presets: [std-error-handling]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
