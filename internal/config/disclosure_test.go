package config_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/nayose-mdm/nayose/internal/config"
)

const disclosing = `time_zone: UTC
sources: {erp: The ERP., host: The mainframe., crm: The CRM.}
entities:
  shop:
    attributes: {name: {type: text}, bottler: {type: text}, branch: {type: text}}
    scope: {bottler: bottler, branch: branch}
feeds:
  erp: {source: erp, entity: shop, files: erp.csv, format: {delimited: {}}, key: id, map: {name: name, bottler: bottler, branch: branch}}
  host: {source: host, entity: shop, files: host.csv, format: {delimited: {}}, key: id, map: {name: name}}
targets:
  host: {feed: host, subject: {role: [system]%s}, file: "host_{number}.csv"}
policies:
  - {name: systems, subject: {role: [system]}, allow: [read], narrow_by: [bottler]}
  - {name: clerks, allow: [read], sources: [host], %s}
  - {name: their own, allow: [read], %s}
`

func TestATargetDisclosesNothingAcrossScopes(t *testing.T) {
	const clerk, eastern = "subject: {role: [clerk]}", "subject: {role: [clerk], bottler: [east]}"
	for _, c := range []struct{ target, clerks, own, reader string }{
		{"", clerk, clerk, ""},
		{"", clerk, clerk + ", narrow_by: [bottler]", "bottler=any role=clerk"},
		{"", clerk, clerk + ", narrow_by: [branch]", "branch=any role=clerk"},
		{"", clerk + ", narrow_by: [bottler]", clerk + ", narrow_by: [bottler]", ""},
		{"", clerk + ", narrow_by: [bottler]", clerk + ", narrow_by: [bottler, branch]", "branch=any role=clerk"},
		{"", "subject: {role: [clerk], desk: [host]}", clerk + ", narrow_by: [source]", "desk=host role=clerk source="},
		{"", eastern, eastern + ", own: [bottler]", "bottler=east role=clerk"},
		{", bottler: [east]", eastern, eastern + ", own: [bottler]", ""},
		{", bottler: [north]", eastern, eastern + ", own: [bottler]", "bottler=east role=clerk"},
		{", bottler: [north]", clerk + ", own: [bottler]", "subject: {role: [admin]}", "bottler=north role=clerk"},
	} {
		text := fmt.Sprintf(disclosing, c.target, c.clerks, c.own)
		if _, err := parse(text); (err == nil) != (c.reader == "") || err != nil && !strings.Contains(err.Error(), "lets a subject ("+c.reader) {
			t.Errorf("%+v: %v", c, err)
		}
		// A hub that has it in force opens, and does not run the target.
		stored, err := config.Bundle{YAML: []byte(text)}.Open()
		if err != nil {
			t.Fatal(err)
		}
		if err := stored.CheckDisclosure(stored.Targets["host"]); (err == nil) != (c.reader == "") {
			t.Errorf("stored, %+v: %v", c, err)
		}
	}
}

func TestATargetWritesNoControlSum(t *testing.T) {
	const clerk = "subject: {role: [clerk]}"
	text := strings.Replace(fmt.Sprintf(disclosing, "", clerk, clerk), "files: host.csv,",
		`files: host.csv, control: {extension: .ctrl, line: "{count} {sum}", sums: [{field: id}]},`, 1)
	if _, err := parse(text); err == nil || !strings.Contains(err.Error(), "cannot write {sum}") {
		t.Errorf("the feed's line gives %v", err)
	}
	if _, err := parse(strings.Replace(text, "feed: host,", `feed: host, control: {extension: .ctrl, line: "{count}"},`, 1)); err != nil {
		t.Error(err)
	}
}
