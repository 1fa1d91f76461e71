version: "2"
run:
  allow-parallel-runners: true
linters:
  enable:
    - bodyclose
    - copyloopvar
    - errorlint
    - exhaustive
    - gocritic
    - gosec
    - intrange
    - misspell
    - modernize
    - nilerr
    - nolintlint
    - revive
    - unconvert
    - unparam
    - usestdlibvars
    - usetesting
  settings:
    exhaustive:
      default-signifies-exhaustive: true
    gosec:
      excludes:
        - G304 # reading the files that its user names is what the program is for
    nolintlint:
      require-explanation: true
      require-specific: true
  exclusions:
    presets: [std-error-handling]
    rules:
      # Tests start servers, seed generators and plant passwords on purpose.
      - path: _test\.go$
        linters: [gosec]
formatters:
  enable: [gofmt, goimports]
