package api

import (
	"crypto/rand"
	"crypto/rsa"
	"encoding/base64"
	"fmt"
	"io"
	"maps"
	"net"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/golang-jwt/jwt/v5"
	"github.com/oauth2-proxy/mockoidc"

	"github.com/nayose-mdm/nayose/domain/access"
)

// A provider is a mock OIDC provider on loopback, which can be made to fail.
type provider struct {
	*mockoidc.MockOIDC
	down  atomic.Bool
	calls atomic.Int32
}

// trust starts a provider, and puts it in force under a name.
func (s *site) trust(name string) *provider {
	p := &provider{MockOIDC: must(mockoidc.NewServer(nil))}
	err := p.AddMiddleware(func(next http.Handler) http.Handler {
		return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if p.calls.Add(1); p.down.Load() {
				http.Error(w, "down", http.StatusBadGateway)
				return
			}
			next.ServeHTTP(w, r)
		})
	})
	if err == nil {
		err = p.Start(must(new(net.ListenConfig).Listen(s.Context(), "tcp", "127.0.0.1:0")), nil)
	}
	if err != nil {
		s.Fatal(err)
	}
	s.Cleanup(func() { _ = p.Shutdown() })
	if !strings.Contains(s.file("nayose.yaml"), "\nsign_in:") {
		s.editConfiguration("\npolicies:", "\nsign_in:\n  oidc:\npolicies:")
	}
	s.editConfiguration("\n  oidc:\n", fmt.Sprintf(`
  oidc:
    %s:
      issuer: %s
      audience: nayose
      claims:
        role: {from: groups, values: {vending-viewers: viewer, vending-stewards: steward}}
        bottler: {from: org.company, unconfined: [head-office]}
`, name, p.Issuer()))
	must(s.hub.Owner("owner").Configure(s.Context(), "", false))
	return p
}

// claims returns those of a viewer at head office, with some changed. A nil one is left out.
func (p *provider) claims(changes jwt.MapClaims) jwt.MapClaims {
	claims := jwt.MapClaims{
		"iss": p.Issuer(), "aud": "nayose", "sub": "alice", "exp": time.Now().Add(time.Hour).Unix(),
		"groups": []string{"canteen", "vending-viewers"}, "org": company("head-office"),
	}
	maps.Copy(claims, changes)
	maps.DeleteFunc(claims, func(_ string, value any) bool { return value == nil })
	return claims
}

func (p *provider) user(s *site, changes jwt.MapClaims) client {
	return client{s, must(p.Keypair.SignJWT(p.claims(changes)))}
}

func company(value any) map[string]any { return map[string]any{"company": value} }

func TestOIDC(t *testing.T) {
	s := loadedSite(t)
	s.editConfiguration("\npolicies:", "\nneed_approval: [create]\npolicies:")
	p := s.trust("corp")

	t.Run("one name comes with different claims", func(t *testing.T) {
		for _, bottler := range []string{"east", "head-office", "north", "east"} {
			var claims []string
			if bottler != "head-office" {
				claims = []string{"bottler=" + bottler}
			}
			got := p.user(s, jwt.MapClaims{"org": company(bottler)}).in(t).get("/exports/machine").is(http.StatusOK).text
			if want := s.as("viewer", claims...).in(t).get("/exports/machine").text; got != want || len(table(got)) == 0 {
				t.Errorf("at %s she gets %d machines, and a hub token %d", bottler, len(table(got)), len(table(want)))
			}
		}
		p.user(s, jwt.MapClaims{"groups": nil}).in(t).get("/exports/machine").is(http.StatusForbidden)
	})

	t.Run("bad tokens are turned away", func(t *testing.T) {
		for words, changes := range map[string]jwt.MapClaims{
			"gives no bottler": {"org": nil},
			"is not text":      {"org": company(map[string]any{})},
			"is blank":         {"org": company("")},
			"has expired":      {"exp": time.Now().Add(-time.Hour).Unix()},
			"not yet valid":    {"nbf": time.Now().Add(time.Hour).Unix()},
			"iss and aud":      {"aud": "payroll"},
			"sign_in.oidc":     {"iss": p.Issuer() + "/other"},
			"printable name":   {"sub": nil},
		} {
			p.user(s, changes).in(t).get("/revision").is(http.StatusUnauthorized).says(words)
		}
		other := must(mockoidc.NewKeypair(must(rsa.GenerateKey(rand.Reader, 2048))))
		forged, before := must(other.SignJWT(p.claims(nil))), p.calls.Load()
		for range 50 {
			client{s, forged}.in(t).get("/revision").is(http.StatusUnauthorized).says("not signed")
		}
		if calls := p.calls.Load() - before; calls > 25 {
			t.Errorf("50 forged tokens made %d calls to the provider", calls)
		}
		unsigned := must(jwt.NewWithClaims(jwt.SigningMethodNone, p.claims(nil)).SignedString(jwt.UnsafeAllowNoneSignatureType))
		client{s, unsigned}.in(t).get("/revision").is(http.StatusUnauthorized)
		client{s, "not.a.jwt"}.in(t).get("/revision").is(http.StatusUnauthorized)
	})

	t.Run("names do not collide", func(t *testing.T) {
		alice := p.user(s, jwt.MapClaims{"groups": "vending-stewards"}).in(t)
		act := alice.post("/acts", `{"kind": "create", "entity": "route", "values": {"name": "x"}, "reason": "r"}`).is(http.StatusAccepted).has("actor", "corp:alice")
		approve := "/acts/" + act.at("id").String() + "/approve"
		p.user(s, jwt.MapClaims{"groups": "vending-stewards", "jti": "another"}).in(t).post(approve, "").is(http.StatusForbidden)
		owner, claims := s.hub.Owner("owner"), access.Claims{"role": {"steward"}}
		if _, err := owner.CreateToken(t.Context(), "corp:alice", claims, 0); err == nil {
			t.Error("a hub token took a provider's name")
		}
		client{s, must(owner.CreateToken(t.Context(), "alice", claims, 0))}.in(t).post(approve, "").has("status", "applied", "reviewer", "alice")
	})

	t.Run("a provider that is down stops only its own users", func(t *testing.T) {
		late := s.trust("late")
		late.down.Store(true)
		bob := late.user(s, nil).in(t)
		bob.get("/revision").is(http.StatusServiceUnavailable).says("provider cannot be reached")
		s.as("viewer").in(t).get("/revision").is(http.StatusOK)
		p.down.Store(true)
		p.user(s, jwt.MapClaims{"sub": "carol"}).in(t).get("/revision").is(http.StatusOK) // Its keys are known.
		late.down.Store(false)
		for start := time.Now(); bob.get("/revision").status != http.StatusOK; time.Sleep(50 * time.Millisecond) {
			if time.Since(start) > 20*time.Second {
				t.Fatal("the provider is back, and its user is not")
			}
		}
	})

	t.Run("a changed mapping holds for a token that has been seen", func(t *testing.T) {
		alice := p.user(s, nil).in(t)
		alice.get("/records/route").is(http.StatusOK)
		for range 2 {
			s.editConfiguration("vending-viewers: viewer, ", "")
		}
		must(s.hub.Owner("owner").Configure(t.Context(), "", false))
		alice.get("/records/route").is(http.StatusForbidden)
	})
}

func TestBasic(t *testing.T) {
	s := emptySite(t)
	secret := s.as("erp", "source=sap").token
	send := func(user, password, site string, status int) http.Header {
		t.Helper()
		request := must(http.NewRequestWithContext(t.Context(), http.MethodPost,
			s.server.URL+basePath+"/feeds/sap_routes/loads?name=ROUTES_20260401.csv", strings.NewReader(routesHead+"R1,P110,0090,new\n")))
		if user+password != "" {
			request.Header.Set("Authorization", "Basic "+base64.StdEncoding.EncodeToString([]byte(user+":"+password)))
		}
		request.Header.Set("Sec-Fetch-Site", site)
		response, err := s.server.Client().Do(request)
		if err != nil {
			t.Fatal(err)
		}
		defer response.Body.Close()
		if response.StatusCode != status {
			t.Errorf("%q got %s: %s", user, response.Status, must(io.ReadAll(response.Body)))
		}
		return response.Header
	}
	if offered := send("", "", "", http.StatusUnauthorized).Values("WWW-Authenticate"); len(offered) != 2 || !strings.HasPrefix(offered[1], "Basic realm") {
		t.Errorf("a stranger is offered %v", offered)
	}
	if offered := (client{s, "nys_X"}).get("/revision").header.Values("WWW-Authenticate"); len(offered) != 1 {
		t.Errorf("a bearer is offered %v", offered)
	}
	send("other", secret, "", http.StatusUnauthorized)
	send("", secret, "", http.StatusUnauthorized)
	send("erp-0", "wrong", "", http.StatusUnauthorized)
	send("erp-0", secret, "cross-site", http.StatusForbidden)
	send("erp-0", secret, "", http.StatusCreated)
	if err := s.hub.Owner("owner").RevokeToken(t.Context(), "erp-0"); err != nil {
		t.Fatal(err)
	}
	send("erp-0", secret, "", http.StatusUnauthorized)
	expired := must(s.hub.Owner("owner").CreateToken(t.Context(), "old", access.Claims{"role": {"admin"}}, -time.Second))
	client{s, expired}.get("/revision").is(http.StatusUnauthorized).says("has expired")
}

func BenchmarkTokenSignIn(b *testing.B) {
	s := emptySite(b)
	secret := s.as("viewer", "bottler=east").token
	for b.Loop() {
		must(s.hub.Authenticate(b.Context(), secret))
	}
}
