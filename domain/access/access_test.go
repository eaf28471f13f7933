package access_test

import (
	"reflect"
	"strings"
	"testing"

	"github.com/nayose-mdm/nayose/domain/access"
	"github.com/nayose-mdm/nayose/domain/model"
)

var (
	read     = []access.Action{access.Read}
	known    = access.Vocabulary{Entities: []string{"machine"}, Sources: []string{"sap", "host"}, Attributes: []string{"cost", "site"}, Tags: []string{"finance"}}
	policies = []access.Policy{
		{Name: "staff", Subject: access.Claims{"role": {"viewer", "finance"}}, Allow: read, ExceptTags: []string{"finance"}, NarrowBy: []string{"bottler"}},
		{Name: "money", Subject: access.Claims{"role": {"finance"}}, Allow: read, Tags: []string{"finance"}},
		{Name: "systems", Subject: access.Claims{"role": {"erp"}}, Allow: []access.Action{access.Load}, Own: []string{"source"}},
		{Name: "contractors", Subject: access.Claims{"contractor": {"yes"}}, Deny: read, Sources: []string{"host"}},
		{Name: "interns", Subject: access.Claims{"intern": {"yes"}}, Deny: read, Attributes: []string{"cost"}},
	}
)

func grants(t *testing.T, claims string) *access.Grants {
	t.Helper()
	compiled, err := access.Compile(policies, known)
	if err != nil {
		t.Fatal(err)
	}
	subject := access.Subject{Claims: access.Claims{}}
	for claim := range strings.FieldsSeq(claims) {
		name, value, _ := strings.Cut(claim, "=")
		subject.Claims[name] = append(subject.Claims[name], value)
	}
	g, err := compiled.Grants(subject)
	if err != nil {
		t.Fatal(err)
	}
	return g
}

func TestAllows(t *testing.T) {
	cost, site := &model.Attribute{Name: "cost", Tags: []string{"finance"}}, &model.Attribute{Name: "site"}
	east, north := &model.Scope{Bottler: "east"}, &model.Scope{Bottler: "north"}
	for _, c := range []struct {
		claims string
		action access.Action
		target access.Target
		want   bool
	}{
		{"", access.Read, access.Target{}, false},
		{"role=partner", access.Read, access.Target{}, false},
		{"role=viewer", access.Report, access.Target{}, false},
		{"role=viewer", access.Read, access.Target{Scope: north, Attribute: site}, true},
		{"role=viewer", access.Read, access.Target{Attribute: cost}, false},
		{"role=viewer bottler=east", access.Read, access.Target{Scope: east}, true},
		{"role=viewer bottler=east", access.Read, access.Target{Scope: north}, false},
		{"role=viewer bottler=east", access.Read, access.Target{Scope: &model.Scope{}}, false},
		{"role=viewer bottler=east", access.Read, access.Target{}, true},
		{"role=viewer bottler=east bottler=north", access.Read, access.Target{Scope: north}, true},
		{"role=finance", access.Read, access.Target{Attribute: cost}, true},
		{"role=finance intern=yes", access.Read, access.Target{Attribute: cost}, false},
		{"role=finance intern=yes", access.Read, access.Target{}, true},
		{"role=finance contractor=yes", access.Read, access.Target{Source: "sap"}, true},
		{"role=finance contractor=yes", access.Read, access.Target{Source: "host"}, false},
		{"role=finance contractor=yes", access.Read, access.Target{}, false},
		{"role=erp", access.Load, access.Target{Source: "sap"}, false},
		{"role=erp source=sap", access.Load, access.Target{Source: "sap"}, true},
		{"role=erp source=sap", access.Load, access.Target{Source: "host"}, false},
		{"role=erp source=sap", access.Load, access.Target{}, false},
	} {
		if got := grants(t, c.claims).Allows(c.action, c.target); got != c.want {
			t.Errorf("%q may %s %+v: got %t", c.claims, c.action, c.target, got)
		}
	}
}

func TestRegions(t *testing.T) {
	for claims, want := range map[string][]access.Region{
		"role=erp source=sap":       nil,
		"role=viewer":               {{}},
		"role=viewer bottler=east":  {{Bottlers: []string{"east"}}},
		"role=finance bottler=east": {{}},
	} {
		if got := grants(t, claims).Regions(access.Read, "machine"); !reflect.DeepEqual(got, want) {
			t.Errorf("%q: got %v, want %v", claims, got, want)
		}
	}
}

func TestMisspeltClaimIsRefused(t *testing.T) {
	compiled, err := access.Compile(policies, known)
	if err != nil {
		t.Fatal(err)
	}
	if err := compiled.CheckClaims(access.Claims{"role": {"viewer"}, "botler": {"east"}}); err == nil || !strings.Contains(err.Error(), `"botler"`) {
		t.Errorf("got %v", err)
	}
}

func TestClaimThatWouldNotConfineIsRefused(t *testing.T) {
	compiled, err := access.Compile(policies, known)
	if err != nil {
		t.Fatal(err)
	}
	for role, accepted := range map[string]bool{"erp": true, "viewer": false} {
		if err := compiled.CheckClaims(access.Claims{"role": {role}, "source": {"sap"}}); (err == nil) != accepted {
			t.Errorf("%s with a source: %v", role, err)
		}
	}
}
