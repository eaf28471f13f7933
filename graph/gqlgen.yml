schema: [schema/*.graphqls]
exec: {filename: generated/generated.go, package: generated, worker_limit: 4}
omit_complexity: true
omit_gqlgen_version_in_file_notice: true
skip_mod_tidy: true
skip_validation: true

# Every field below the roots is a Go field or a method without a context, so none costs a goroutine. Items of lists
# do, and worker_limit bounds those.
autobind:
  - github.com/nayose-mdm/nayose/graph/resolve
  - github.com/nayose-mdm/nayose/api/shape

models:
  Int:
    model: [github.com/99designs/gqlgen/graphql.Int64, github.com/99designs/gqlgen/graphql.Int]
  Bytes:
    model: github.com/99designs/gqlgen/graphql.Int64
  Money:
    model: github.com/99designs/gqlgen/graphql.String
  Number:
    model: [github.com/nayose-mdm/nayose/graph/resolve.Number, github.com/99designs/gqlgen/graphql.String]
  Date:
    model: [github.com/nayose-mdm/nayose/graph/resolve.Date, github.com/99designs/gqlgen/graphql.String]
  ReferenceInput:
    model: github.com/nayose-mdm/nayose/api/shape.Reference
  SettingInput:
    model: github.com/nayose-mdm/nayose/graph/resolve.Setting
  TextFilter: {model: github.com/nayose-mdm/nayose/graph/resolve.Filter}
  NumberFilter: {model: github.com/nayose-mdm/nayose/graph/resolve.Filter}
  MoneyFilter: {model: github.com/nayose-mdm/nayose/graph/resolve.Filter}
  DateFilter: {model: github.com/nayose-mdm/nayose/graph/resolve.Filter}
  ReferenceFilter: {model: github.com/nayose-mdm/nayose/graph/resolve.Filter}
  Near: {model: github.com/nayose-mdm/nayose/internal/hub.Near}
  Act:
    fields:
      values: {fieldName: Settings}
