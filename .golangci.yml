version: "2"
linters:
  default: standard # errcheck, govet, ineffassign, staticcheck and unused
  enable: [errorlint, misspell, nilerr, unconvert, wastedassign]
  exclusions:
    presets: [std-error-handling] # an unchecked Close, Print or Remove
formatters:
  enable: [gofmt]
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
