package main

import (
	"bufio"
	"crypto/ed25519"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"io"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/nayose-mdm/nayose/examples/vending"
)

// certify makes a certificate for loopback, which is its own authority if it has none.
func certify(t *testing.T, name string, authority *tls.Certificate) *tls.Certificate {
	t.Helper()
	public, private, _ := ed25519.GenerateKey(nil) // The system's randomness does not fail.
	template := &x509.Certificate{
		Subject: pkix.Name{CommonName: name, Organization: []string{"Example"}}, NotAfter: time.Now().Add(time.Hour),
		IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)}, IsCA: authority == nil, BasicConstraintsValid: true,
	}
	if authority == nil {
		authority = &tls.Certificate{Leaf: template, PrivateKey: private}
	}
	der, err := x509.CreateCertificate(rand.Reader, template, authority.Leaf, public, authority.PrivateKey)
	if err != nil {
		t.Fatal(err)
	}
	leaf, err := x509.ParseCertificate(der)
	if err != nil {
		t.Fatal(err)
	}
	return &tls.Certificate{Certificate: [][]byte{der}, PrivateKey: private, Leaf: leaf}
}

func TestServeTLS(t *testing.T) {
	dir, h := t.TempDir(), newHub(t, "")
	authority := certify(t, "authority", nil)
	own := certify(t, "hub", authority)
	key, err := x509.MarshalPKCS8PrivateKey(own.PrivateKey)
	if err == nil {
		err = os.CopyFS(dir, vending.Files)
	}
	if err != nil {
		t.Fatal(err)
	}
	write := func(name, kind string, der []byte) string {
		return putFile(t, filepath.Join(dir, name), pem.EncodeToMemory(&pem.Block{Type: kind, Bytes: der}))
	}
	config := putFile(t, filepath.Join(dir, "nayose.yaml"), append(readFile(t, exampleConfig), `
sign_in:
  certificates:
    sap-prod: {subject: "CN=sap,O=Example", claims: {role: [erp], source: [sap]}}
`...))
	token := strings.TrimSpace(h.run("--config", config, "token", "create", "me", "--attr", "role=admin"))
	server := h.command("--config", config, "serve", "--listen", "127.0.0.1:0", "--tls-cert", write("hub.pem", "CERTIFICATE", own.Leaf.Raw),
		"--tls-key", write("hub.key", "PRIVATE KEY", key), "--client-ca", write("ca.pem", "CERTIFICATE", authority.Leaf.Raw))
	stderr, err := server.StderrPipe()
	if err == nil {
		err = server.Start()
	}
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = server.Wait() }) // The test's context has killed it.
	line, _ := bufio.NewReader(stderr).ReadString('\n')
	address, serving := strings.CutPrefix(strings.TrimSpace(line), "Serving on https://")
	if !serving {
		t.Fatalf("serve said %q", line)
	}

	roots := x509.NewCertPool()
	roots.AddCert(authority.Leaf)
	send := func(certificate *tls.Certificate, token string) string {
		transport := &http.Transport{ForceAttemptHTTP2: true, TLSClientConfig: &tls.Config{
			RootCAs: roots, GetClientCertificate: func(*tls.CertificateRequestInfo) (*tls.Certificate, error) { return certificate, nil },
		}}
		defer transport.CloseIdleConnections()
		request, err := http.NewRequestWithContext(t.Context(), http.MethodPost, "https://"+address+"/api/v1/feeds/sap_routes/loads?name=ROUTES_20260401.csv",
			strings.NewReader("ROUTE,WERKS,SEQNO,BEZEI\nR1,P110,0090,new\n"))
		if err != nil {
			t.Fatal(err)
		}
		if token != "" {
			request.Header.Set("Authorization", "Bearer "+token)
		}
		response, err := transport.RoundTrip(request)
		if err != nil {
			return "no connection"
		}
		defer response.Body.Close()
		body, _ := io.ReadAll(response.Body) // A cut body says too little.
		return string(body)
	}
	sap := certify(t, "sap", authority)
	for _, c := range []struct {
		certificate *tls.Certificate
		token, says string
	}{
		{sap, "", `"sender":"cert:sap-prod"`},
		{sap, "nys_WRONG", `"status":401`},
		{certify(t, "other", authority), "", "CN=other,O=Example, is not among"},
		{certify(t, "sap", certify(t, "authority", nil)), "", "no connection"},
		{&tls.Certificate{}, "", `"status":401`},
		{&tls.Certificate{}, token, `"repeat":true`},
	} {
		if got := send(c.certificate, c.token); !strings.Contains(got, c.says) {
			t.Errorf("got %s, want %s", got, c.says)
		}
	}
	if log := h.run("--config", config, "audit", "list", "--subject", "cert:sap-prod"); !strings.Contains(log, "certificate  send_load") {
		t.Errorf("the log has %s", log)
	}
}

func TestPlainHTTPStaysOnLoopback(t *testing.T) {
	for address, allowed := range map[string]bool{"127.0.0.1:80": true, "[::1]:80": true, ":80": false, "0.0.0.0:80": false, "[::]:80": false, "192.0.2.1:80": false} {
		if _, err := loopbackOnly(address); (err == nil) != allowed {
			t.Errorf("%s gives %v", address, err)
		}
	}
}
