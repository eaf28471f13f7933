package access

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/netip"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/nayose-mdm/nayose/domain/model"
)

// SignIn lists who may sign in beside the holders of the hub's own tokens.
type SignIn struct {
	// OpenID Connect providers, by a name that stands before their subjects' names, as in corp:alice.
	OIDC map[string]Provider `yaml:"oidc,omitempty"`
	// TLS client certificates, by a name under which their acts are recorded, as in cert:sap-prod.
	Certificates map[string]Certificate `yaml:"certificates,omitempty"`
}

// A Provider is an OpenID Connect provider whose signed JWTs are taken as bearer tokens.
type Provider struct {
	// Its URL, exactly as its tokens give it in iss. It must be https, unless it is on loopback.
	Issuer string `yaml:"issuer"`
	// What a token's aud must hold.
	Audience string `yaml:"audience"`
	// The token's claim that names the subject. It is sub unless set, and must be one that users cannot choose.
	NameFrom string `yaml:"name_from,omitempty"`
	// Where each claim that policies read comes from.
	Claims map[string]ClaimMapping `yaml:"claims"`
}

// A ClaimMapping makes one of a subject's claims from a claim in its token.
type ClaimMapping struct {
	// The token's claim: text, a number, true or false, or a list of these. Dots lead into objects, as in realm_access.roles.
	From string `yaml:"from"`
	// Translates the token's values, and drops those that it does not list.
	Values map[string]string `yaml:"values,omitempty"`
	// For bottler, branch and source, the token's values that leave a subject unconfined.
	Unconfined []string `yaml:"unconfined,omitempty"`
}

// A Certificate gives claims to whoever holds a client certificate from an authority that the server trusts.
type Certificate struct {
	// Its whole subject as RFC 2253 writes it, such as CN=sap-prod,O=Example.
	Subject string `yaml:"subject"`
	// The holder's claims.
	Claims Claims `yaml:"claims"`
}

// certificateRealm stands before a certificate's name as a provider's name does before its subjects'. A hub token's name
// has no colon, so no two ways of signing in give one name.
const certificateRealm = "cert"

const maxNameBytes = 255

var realmName = regexp.MustCompile(`^[a-z][a-z0-9_-]{0,62}$`)

// Check refuses what could sign nobody in, or would fail to confine somebody.
func (s SignIn) Check(policies *Policies) error {
	audiences := map[[2]string]string{}
	for _, name := range slices.Sorted(maps.Keys(s.OIDC)) {
		p := s.OIDC[name]
		err := cmp.Or(checkRealm(name), p.check(policies))
		if other := audiences[[2]string{p.Issuer, p.Audience}]; other != "" {
			err = fmt.Errorf("the provider %s has the same issuer and audience", other)
		}
		if audiences[[2]string{p.Issuer, p.Audience}] = name; err != nil {
			return model.At(err, "oidc", name)
		}
	}
	subjects := map[string]string{}
	for _, name := range slices.Sorted(maps.Keys(s.Certificates)) {
		c := s.Certificates[name]
		err := cmp.Or(checkRealm(name), policies.CheckClaims(c.Claims))
		if !strings.Contains(c.Subject, "=") {
			err = errors.New("it needs a subject such as CN=sap-prod,O=Example")
		} else if other := subjects[c.Subject]; other != "" {
			err = fmt.Errorf("the certificate %s has the same subject", other)
		}
		if subjects[c.Subject] = name; err != nil {
			return model.At(err, "certificates", name)
		}
	}
	return nil
}

func checkRealm(name string) error {
	if !realmName.MatchString(name) || name == certificateRealm {
		return fmt.Errorf("a name is lower-case letters, digits, hyphens and underscores, starts with a letter, and is not %s", certificateRealm)
	}
	return nil
}

func (p Provider) check(policies *Policies) error {
	issuer, err := url.Parse(p.Issuer)
	if err != nil || issuer.Host == "" || issuer.Scheme != "https" && (issuer.Scheme != "http" || !loopback(issuer.Hostname())) {
		return model.At(fmt.Errorf("%q is not an https URL", p.Issuer), "issuer")
	}
	if p.Audience == "" || len(p.Claims) == 0 {
		return errors.New("a provider needs an audience and claims")
	}
	for _, claim := range slices.Sorted(maps.Keys(p.Claims)) {
		mapping := p.Claims[claim]
		err := model.AllKnown("claim", []string{claim}, policies.claimsRead())
		switch {
		case mapping.From == "":
			err = errors.New("it needs from, the token's claim")
		case mapping.Unconfined != nil && !slices.Contains(confining, claim):
			err = errors.New("only bottler, branch and source can have unconfined")
		case slices.Contains(slices.Collect(maps.Values(mapping.Values)), ""):
			err = errors.New("a value cannot be translated into nothing; leave it out")
		}
		if err != nil {
			return model.At(err, "claims", claim)
		}
	}
	return nil
}

func loopback(host string) bool {
	address, err := netip.ParseAddr(host)
	return host == "localhost" || err == nil && address.IsLoopback()
}

// Holder returns the subject who holds a verified certificate, given by its RFC 2253 subject.
func (s SignIn) Holder(subject string) (Subject, error) {
	for name, c := range s.Certificates {
		if c.Subject == subject {
			return Subject{certificateRealm + ":" + name, c.Claims}, nil
		}
	}
	return Subject{}, fmt.Errorf("the client certificate's subject, %s, is not among the configuration's sign_in.certificates", subject)
}

// A Payload is the claims of a token whose signature has been verified.
type Payload map[string]json.RawMessage

// Bearer returns the subject of a provider's token. It refuses a token that lacks a claim whose absence would widen
// access: one that confines, or one that a denying policy reads. With an error, the subject has at most its name.
func (s SignIn) Bearer(provider string, token Payload, policies *Policies) (Subject, error) {
	p := s.OIDC[provider]
	name, err := token.name(cmp.Or(p.NameFrom, "sub"))
	if err != nil {
		return Subject{}, err
	}
	subject, claims := Subject{Name: provider + ":" + name}, Claims{}
	for _, claim := range slices.Sorted(maps.Keys(p.Claims)) {
		mapping, confines := p.Claims[claim], slices.Contains(confining, claim)
		given, err := token.values(mapping.From)
		switch values := mapping.translate(given); {
		case err != nil:
			return subject, err
		case overlap(given, mapping.Unconfined):
		case confines && len(values) == 0, given == nil && policies.deniesBy(claim):
			return subject, fmt.Errorf("the token's claim %s gives no %s, without which access cannot be limited; ask whoever runs the provider to set it", mapping.From, claim)
		case len(values) > 0:
			claims[claim] = values
		}
	}
	if err := policies.CheckClaims(claims); err != nil {
		return subject, err
	}
	subject.Claims = claims
	return subject, nil
}

func (m ClaimMapping) translate(given []string) (values []string) {
	for _, value := range given {
		if m.Values != nil {
			value = m.Values[value]
		}
		if value != "" {
			values = append(values, value)
		}
	}
	return sorted(values)
}

func (t Payload) name(claim string) (string, error) {
	names, err := t.values(claim)
	if err != nil || len(names) != 1 || len(names[0]) > maxNameBytes || strings.ContainsFunc(names[0], unicode.IsControl) {
		return "", fmt.Errorf("the token's claim %s is not one printable name of up to %d bytes", claim, maxNameBytes)
	}
	if verified, _ := t.values("email_verified"); claim == "email" && slices.Contains(verified, "false") {
		return "", errors.New("the token's email address has not been verified")
	}
	return names[0], nil
}

// find prefers a claim whose own name has the dots, as a URL does.
func (t Payload) find(path string) json.RawMessage {
	if raw, ok := t[path]; ok {
		return raw
	}
	var inner Payload
	if outer, rest, nested := strings.Cut(path, "."); nested && json.Unmarshal(t[outer], &inner) == nil {
		return inner.find(rest)
	}
	return nil
}

// values returns nil for a claim that is absent or null, and an empty list for an empty list.
func (t Payload) values(path string) ([]string, error) {
	raw := t.find(path)
	if raw == nil || string(raw) == "null" {
		return nil, nil
	}
	var items []json.RawMessage
	if json.Unmarshal(raw, &items) != nil {
		items = []json.RawMessage{raw}
	}
	values := make([]string, len(items))
	for i, item := range items {
		if json.Unmarshal(item, &values[i]) != nil && item[0] != '{' && item[0] != '[' {
			values[i] = string(item)
		}
		if strings.TrimSpace(values[i]) == "" {
			return nil, fmt.Errorf("the token's claim %s is blank, or is not text or a list of texts", path)
		}
	}
	return values, nil
}
