package main

import (
	"cmp"
	"path"
	"reflect"
	"regexp"
	"strings"

	"github.com/invopop/jsonschema"

	"github.com/nayose-mdm/nayose/domain/model"
	"github.com/nayose-mdm/nayose/domain/notation"
	"github.com/nayose-mdm/nayose/internal/config"
)

const module = "github.com/nayose-mdm/nayose"

// titles names the types whose package and name would say little to someone who writes YAML.
var titles = map[string]string{
	"config.PullSpec": "Pull", "sqlrows.Spec": "Query", "pgp.Spec": "OpenPGP", "messages.Spec": "KafkaMessages",
	"config.Spec": "Configuration", "config.EntitySpec": "Entity", "config.ScopeSpec": "Scope", "config.MovementSpec": "Movement",
	"config.WriteOffSpec": "WriteOff", "formats.Spec": "Format", "idoc.Spec": "IDoc", "fixedwidth.Spec": "FixedWidth",
	"fixedwidth.Field": "FixedWidthField", "xlsx.Spec": "XLSX", "jsonrows.Spec": "JSON", "survive.Spec": "Survivorship",
	"survive.Rule": "SurvivorshipRule", "quality.Rule": "QualityRule", "target.Field": "TargetField",
	"config.RefillSpec": "Refill", "config.RefillLinesSpec": "RefillLines", "config.RefillAttributesSpec": "RefillAttributes",
	"indicator.Spec": "Indicators", "disclosure.Rules": "Withholding",
}

func title(t reflect.Type) string {
	folder := path.Base(t.PkgPath())
	switch known := titles[folder+"."+t.Name()]; {
	case known != "" || t.PkgPath() == "":
		return cmp.Or(known, t.Name())
	case t.Name() == "Spec" || folder == "match":
		return strings.ToUpper(folder[:1]) + folder[1:] + strings.TrimSuffix(t.Name(), "Spec")
	}
	return t.Name()
}

func reflectSchema() (*jsonschema.Schema, error) {
	r := &jsonschema.Reflector{FieldNameTag: "yaml", Anonymous: true, Namer: title, Mapper: choices}
	for _, folder := range []string{"connectors", "domain", "internal/config", "internal/feed", "internal/target"} {
		if err := r.AddGoComments(module, folder, jsonschema.WithFullComment()); err != nil {
			return nil, err
		}
	}
	r.LookupComment = func(t reflect.Type, field string) string {
		return forUsers(r.CommentMap[strings.TrimSuffix(t.PkgPath()+"."+t.Name()+"."+field, ".")], cmp.Or(field, t.Name()))
	}
	return r.Reflect(config.Spec{}), nil
}

// choices lists the values of the types that have only a few.
func choices(t reflect.Type) *jsonschema.Schema {
	switch t {
	case reflect.TypeFor[model.Type]():
		return oneOf(model.Types...)
	case reflect.TypeFor[model.Effect]():
		return oneOf(model.Effects...)
	case reflect.TypeFor[notation.DateOrder]():
		return oneOf(notation.DayFirst, notation.MonthFirst)
	}
	return nil
}

func oneOf[T ~string](values ...T) *jsonschema.Schema {
	schema := &jsonschema.Schema{Type: "string"}
	for _, value := range values {
		schema.Enum = append(schema.Enum, value)
	}
	return schema
}

// forUsers puts a comment on one line, less the Go name with which it starts: "Width counts bytes" becomes "Counts bytes".
func forUsers(comment, name string) string {
	comment = strings.Join(strings.Fields(comment), " ")
	subject := regexp.MustCompile(`^(An? )?` + name + ` (is |are )?`).FindString(comment)
	if rest := comment[len(subject):]; subject != "" && !strings.HasPrefix(rest, "that ") {
		return strings.ToUpper(rest[:1]) + rest[1:]
	}
	return comment
}

// loosen allows what the YAML decoder allows: the short forms, any scalar for text, and nothing for a block that needs
// no settings.
func loosen(root *jsonschema.Schema) {
	var walk func(*jsonschema.Schema)
	walk = func(s *jsonschema.Schema) {
		switch {
		case s == nil:
		case s.Type == "string" && s.Enum == nil:
			s.Type, s.Ref = "", "#/$defs/Text"
		case s.Properties != nil:
			for _, property := range s.Properties.FromOldest() {
				walk(property)
			}
		default:
			walk(s.Items)
			walk(s.AdditionalProperties)
		}
	}
	for _, definition := range root.Definitions {
		walk(definition)
	}
	root.Definitions["Text"] = &jsonschema.Schema{AnyOf: []*jsonschema.Schema{{Type: "string"}, {Type: "number"}, {Type: "boolean"}}}
	for name, short := range map[string]*jsonschema.Schema{"Mapping": {Ref: "#/$defs/Text"}, "List": {Ref: "#/$defs/Text"}, "Kind": {Type: "null"}} {
		long := root.Definitions[name]
		root.Definitions[name] = &jsonschema.Schema{Description: long.Description, AnyOf: []*jsonschema.Schema{short, long}}
		long.Description = ""
	}
}
