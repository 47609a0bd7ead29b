# Builds the release archives into dist/: goreleaser release --snapshot --clean
version: 2
project_name: mcptask

before:
  hooks:
    # Not in dist/, which must be empty when the build starts.
    - sh -c 'go run -ldflags "-X mcptask/internal/cli.version={{ .Version }}" ./cmd/mcptask man > mcptask.1'

builds:
  - main: ./cmd/mcptask
    env: [CGO_ENABLED=0]
    goos: [linux, darwin, windows]
    goarch: [amd64, arm64]
    flags: [-trimpath]
    ldflags: ["-s -w -X mcptask/internal/cli.version={{ .Version }}"]
    mod_timestamp: "{{ .CommitTimestamp }}"

archives:
  - formats: [tar.gz]
    format_overrides:
      - goos: windows
        formats: [zip]
    files:
      - LICENSE
      - README.md
      - docs/*
      - completions/_mcptask
      - completions/mcptask.*
      - src: mcptask.1
        dst: man/mcptask.1

checksum:
  name_template: checksums.txt

# The project has no public home yet.
release:
  disable: true
changelog:
  disable: true
