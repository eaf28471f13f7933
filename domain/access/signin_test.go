package access

import (
	"encoding/json"
	"strings"
	"testing"
)

func signInPolicies(t *testing.T) *Policies {
	t.Helper()
	policies, err := Compile([]Policy{
		{Name: "staff", Subject: Claims{"role": {"viewer"}}, Allow: []Action{Read}, NarrowBy: []string{"bottler"}},
		{Name: "everywhere", Subject: Claims{"role": {"roamer"}}, Allow: []Action{Read}},
		{Name: "contractors", Subject: Claims{"contractor": {"true"}}, Deny: []Action{Read}},
	}, Vocabulary{})
	if err != nil {
		t.Fatal(err)
	}
	return policies
}

func TestATokensClaimsNeverWidenAccess(t *testing.T) {
	policies := signInPolicies(t)
	s := SignIn{OIDC: map[string]Provider{"corp": {NameFrom: "email", Claims: map[string]ClaimMapping{
		"role":       {From: "https://example.com/roles"},
		"bottler":    {From: "org", Values: map[string]string{"1100": "east", "1200": "north"}, Unconfined: []string{"HQ"}},
		"contractor": {From: "external"},
	}}}}
	for changes, want := range map[string]string{
		`{}`:                                      "bottler=east contractor=false role=viewer",
		`{"org": [1200, "1100", "9"]}`:            "bottler=east,north contractor=false role=viewer",
		`{"org": "HQ", "external": true}`:         "contractor=true role=viewer",
		`{"external": []}`:                        "bottler=east role=viewer",
		`{"https://example.com/roles": null}`:     "bottler=east contractor=false",
		`{"org": null}`:                           "error: the token's claim org gives no bottler",
		`{"org": []}`:                             "error: the token's claim org gives no bottler",
		`{"org": "hq"}`:                           "error: the token's claim org gives no bottler",
		`{"org": " "}`:                            "error: the token's claim org is blank",
		`{"org": ["HQ", null]}`:                   "error: the token's claim org is blank",
		`{"org": [["HQ"]]}`:                       "error: the token's claim org is blank",
		`{"external": null}`:                      "error: the token's claim external gives no contractor",
		`{"external": {"is": true}}`:              "error: the token's claim external is blank",
		`{"https://example.com/roles": "roamer"}`: "error: no policy for this subject confines it by bottler",
		`{"email_verified": false}`:               "error: the token's email address has not been verified",
		`{"email": "a\nb"}`:                       "error: the token's claim email is not one printable name",
	} {
		var token Payload
		for _, text := range []string{`{"email": "a@example.com", "https://example.com/roles": ["viewer"], "org": "1100", "external": false}`, changes} {
			if err := json.Unmarshal([]byte(text), &token); err != nil {
				t.Fatal(err)
			}
		}
		subject, err := s.Bearer("corp", token, policies)
		if err != nil && (subject.Claims != nil || !strings.HasPrefix("error: "+err.Error(), want)) ||
			err == nil && (subject.Claims.String() != want || subject.Name != "corp:a@example.com") {
			t.Errorf("%s gives %v and %v, not %s", changes, subject, err, want)
		}
	}
}

func TestSignInIsChecked(t *testing.T) {
	provider := func(name, issuer, claim string, mapping ClaimMapping) SignIn {
		return SignIn{OIDC: map[string]Provider{name: {Issuer: issuer, Audience: "nayose", Claims: map[string]ClaimMapping{claim: mapping}}}}
	}
	const issuer = "https://login.example.com"
	from := ClaimMapping{From: "x"}
	for want, s := range map[string]SignIn{
		"not an https URL":           provider("corp", "http://login.example.com", "role", from),
		"is not cert":                provider("cert", issuer, "role", from),
		`no claim "botler"`:          provider("corp", issuer, "botler", from),
		"needs from":                 provider("corp", issuer, "role", ClaimMapping{}),
		"can have unconfined":        provider("corp", issuer, "role", ClaimMapping{From: "x", Unconfined: []string{"y"}}),
		"needs a subject":            {Certificates: map[string]Certificate{"sap": {Subject: "sap"}}},
		"has the same subject":       {Certificates: map[string]Certificate{"a": {Subject: "CN=a"}, "b": {Subject: "CN=a"}}},
		"the claim bottler is blank": {Certificates: map[string]Certificate{"a": {Subject: "CN=a", Claims: Claims{"role": {"viewer"}, "bottler": {}}}}},
	} {
		if err := s.Check(signInPolicies(t)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
