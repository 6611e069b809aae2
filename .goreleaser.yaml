# `goreleaser release --snapshot --clean` builds the archives in dist/ and publishes nothing.
version: 2
project_name: cairn

before:
  hooks:
    - sh -c 'mkdir -p completions && for shell in bash zsh fish powershell; do go run . completion $shell >completions/cairn.$shell; done'
    - sh -c '.ci/notices >THIRD-PARTY-NOTICES.txt'

builds:
  - env: [CGO_ENABLED=0]
    goos: [linux, darwin, windows]
    goarch: [amd64, arm64]
    flags: [-trimpath]
    ldflags: ["-s -w -X main.version={{ .Version }}{{ if not .IsSnapshot }}+{{ .ShortCommit }}{{ end }}"]
    mod_timestamp: "{{ .CommitTimestamp }}"

archives:
  - formats: [tar.gz]
    format_overrides:
      - goos: windows
        formats: [zip]
    files:
      - README.md
      - LICENSE
      - THIRD-PARTY-NOTICES.txt
      - completions/*
      - docs/*.md
      - docs/*.gif
      - docs/cairn.1
      # The binary embeds word vectors, whose notice must travel with it.
      - search/internal/wordvec/NOTICE

checksum:
  name_template: checksums.txt
