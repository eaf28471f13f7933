version: "2"
run:
  timeout: 10m
linters:
  default: standard
  enable: [bodyclose, depguard, errorlint, nolintlint, rowserrcheck, unconvert, unparam, usestdlibvars, wastedassign]
  exclusions:
    presets: [std-error-handling]
  settings:
    depguard:
      rules:
        domain:
          list-mode: lax
          files: ["**/domain/**"]
          allow: [github.com/nayose-mdm/nayose/domain, github.com/nayose-mdm/nayose/testenv]
          deny: [{pkg: github.com/nayose-mdm/nayose, desc: domain imports nothing else of ours}]
        connectors:
          list-mode: lax
          files: ["**/connectors/**"]
          allow: [github.com/nayose-mdm/nayose/domain, github.com/nayose-mdm/nayose/connectors, github.com/nayose-mdm/nayose/testenv]
          deny: [{pkg: github.com/nayose-mdm/nayose, desc: connectors import only domain}]
        internal:
          list-mode: lax
          files: ["**/internal/**"]
          deny:
            - {pkg: github.com/nayose-mdm/nayose/api, desc: use cases know no interface}
            - {pkg: github.com/nayose-mdm/nayose/graph, desc: use cases know no interface}
        interfaces:
          list-mode: lax
          files: ["**/graph/**", "**/api/**", "!$test"]
          allow:
            - github.com/nayose-mdm/nayose/domain
            - github.com/nayose-mdm/nayose/internal/hub
            - github.com/nayose-mdm/nayose/api
            - github.com/nayose-mdm/nayose/graph
          deny:
            - {pkg: github.com/nayose-mdm/nayose, desc: interfaces go through internal/hub}
            - {pkg: database/sql, desc: interfaces hold no SQL}
            - {pkg: gorm.io, desc: interfaces hold no SQL}
formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [github.com/nayose-mdm/nayose]
