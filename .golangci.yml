version: "2"

run:
  allow-parallel-runners: true

linters:
  default: standard
  disable:
    - govet # CI runs go vet itself
  enable:
    - bodyclose
    - copyloopvar
    - depguard
    - errorlint
    - exhaustive
    - gocritic
    - intrange
    - misspell
    - modernize
    - nilerr
    - noctx
    - nolintlint
    - revive
    - rowserrcheck
    - sqlclosecheck
    - thelper
    - unconvert
    - unparam
    - usetesting
  settings:
    exhaustive:
      default-signifies-exhaustive: true
    nolintlint:
      require-explanation: true
      require-specific: true
    # Imports point one way: main → ui/cli → ui → views → search → skills → store. themes is a leaf.
    depguard:
      rules:
        store:
          files: ["${base-path}/store/**", "!$test"]
          deny:
            - { pkg: cairn/skills, desc: store is the lowest layer }
        below-search:
          files: ["${base-path}/store/**", "${base-path}/skills/**"]
          deny:
            - { pkg: cairn/search, desc: search stands on skills and store }
        below-views:
          files: ["${base-path}/store/**", "${base-path}/skills/**", "${base-path}/search/**"]
          deny:
            - { pkg: cairn/ui, desc: the core knows no front end }
            - { pkg: cairn/views, desc: the core knows no front end }
            - { pkg: cairn/themes, desc: the core knows no front end }
            - { pkg: github.com/charmbracelet, desc: no terminal library below views }
            - { pkg: github.com/spf13, desc: no flag library below the command line }
        views:
          files: ["${base-path}/views/**", "!$test"]
          deny:
            - { pkg: cairn/ui, desc: the root hands a view what it needs }
            - { pkg: github.com/spf13, desc: no flag library below the command line }
        ui:
          files: ["${base-path}/ui/*.go", "${base-path}/ui/internal/**", "${base-path}/ui/mcp/**", "!$test"]
          deny:
            - { pkg: cairn/ui/cli, desc: the command line stands on the rest of ui }
        themes:
          files: ["${base-path}/themes/**", "!$test"]
          deny:
            - { pkg: cairn/store, desc: themes is a leaf }
            - { pkg: cairn/skills, desc: themes is a leaf }
            - { pkg: cairn/search, desc: themes is a leaf }
            - { pkg: cairn/views, desc: themes is a leaf }
            - { pkg: cairn/ui, desc: themes is a leaf }
        memory-store:
          files: ["${base-path}/store/memory/**", "!$test"]
          deny:
            - { pkg: cairn/store/sessions, desc: the stores do not import each other }
            - { pkg: cairn/store/plur, desc: the stores do not import each other }
            - { pkg: cairn/store/honcho, desc: the stores do not import each other }
        sessions-store:
          files: ["${base-path}/store/sessions/**", "!$test"]
          deny:
            - { pkg: cairn/store/memory, desc: the stores do not import each other }
            - { pkg: cairn/store/plur, desc: the stores do not import each other }
            - { pkg: cairn/store/honcho, desc: the stores do not import each other }
        plur-store:
          files: ["${base-path}/store/plur/**", "!$test"]
          deny:
            - { pkg: cairn/store/memory, desc: the stores do not import each other }
            - { pkg: cairn/store/sessions, desc: the stores do not import each other }
            - { pkg: cairn/store/honcho, desc: the stores do not import each other }
        honcho-store: # it reads sessions in order to push them
          files: ["${base-path}/store/honcho/**", "!$test"]
          deny:
            - { pkg: cairn/store/memory, desc: the stores do not import each other }
            - { pkg: cairn/store/plur, desc: the stores do not import each other }
        agents: # everything else reaches an agent through store.Home and the interfaces of store/agent
          files:
            - "!$test"
            - "!${base-path}/store/agent/**"
            - "!${base-path}/store/storetest/**"
            - "!${base-path}/ui/internal/app/**"
            - "!${base-path}/ui/internal/demo/**" # the sample home is Hermes's
          deny:
            - { pkg: cairn/store/agent/, desc: only package app names an agent }
        sql:
          files: ["!${base-path}/store/**", "!$test"]
          deny:
            - { pkg: database/sql, desc: SQL lives in store }
            - { pkg: modernc.org/sqlite, desc: SQL lives in store }
        shipped:
          files: ["!$test", "!**/*test/*.go"]
          deny:
            - { pkg: testing, desc: shipped code does not import testing }
  exclusions:
    presets:
      - std-error-handling

formatters:
  enable:
    - gofumpt
    - gci
    - golines
  exclusions:
    paths: # tables of rules, one to a line
      - store/guard/(rules|vocabulary)\.go
      - store/tidy/(facts_patterns|facts_wording)\.go
  settings:
    golines:
      max-len: 140
      tab-len: 1
      reformat-tags: false
    gofumpt:
      module-path: cairn
    gci:
      sections: [standard, default, localmodule]
