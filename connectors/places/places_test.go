package places_test

import (
	"bytes"
	"crypto/rand"
	"errors"
	"io"
	"io/fs"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/iotest"
	"time"

	"golang.org/x/crypto/ssh/knownhosts"

	"github.com/nayose-mdm/nayose/connectors"
	"github.com/nayose-mdm/nayose/connectors/places"
	"github.com/nayose-mdm/nayose/testenv/testdb"
	"github.com/nayose-mdm/nayose/testenv/testserver"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func open(t *testing.T, spec places.Spec) places.Place {
	place := must(spec.Open(t.Context()))
	t.Cleanup(func() { _ = place.Close() })
	return place
}

func read(t *testing.T, place places.Place, name string) ([]byte, error) {
	in, err := place.Read(t.Context(), name)
	if err != nil {
		return nil, err
	}
	defer in.Close()
	return io.ReadAll(in)
}

func noise() []byte {
	content := make([]byte, 3<<20+17)
	_, _ = rand.Read(content)
	return content
}

func testBucket(t *testing.T) places.Spec {
	address, err := url.Parse(testdb.Bucket(t))
	if err != nil {
		t.Fatal(err)
	}
	return places.Spec{Bucket: &places.Bucket{
		URL: "s3://" + address.Host + address.Path, Endpoint: address.Query().Get("endpoint"),
		AccessKey: &connectors.Secret{Env: "AWS_ACCESS_KEY_ID"}, SecretKey: &connectors.Secret{Env: "AWS_SECRET_ACCESS_KEY"},
	}}
}

func TestEveryPlace(t *testing.T) {
	for name, spec := range map[string]func(*testing.T) places.Spec{
		"folder": func(t *testing.T) places.Spec { return places.Spec{Folder: t.TempDir()} },
		"file": func(t *testing.T) places.Spec {
			return places.Spec{Bucket: &places.Bucket{URL: "file://" + t.TempDir()}}
		},
		"sftp": func(t *testing.T) places.Spec { return places.Spec{SFTP: testserver.SSHD(t)} },
		"s3":   testBucket,
	} {
		t.Run(name, func(t *testing.T) {
			ctx, place, content := t.Context(), open(t, spec(t)), noise()
			if err := errors.Join(place.Put(ctx, "商品 a.dat", strings.NewReader("old")), place.Put(ctx, "商品 a.dat", bytes.NewReader(content))); err != nil {
				t.Fatal(err)
			}
			if place.Put(ctx, "商品 a.dat", io.MultiReader(bytes.NewReader(noise()), iotest.ErrReader(http.ErrAbortHandler))) == nil {
				t.Error("half a file was put")
			}
			files := must(place.List(ctx, "."))
			if stat := must(place.Stat(ctx, "商品 a.dat")); len(files) != 1 || files[0].Size != int64(len(content)) || files[0].Name != stat.Name ||
				!files[0].Modified.Equal(stat.Modified) || files[0].Version != stat.Version {
				t.Errorf("it lists %v for %v", files, stat)
			}
			if err := place.Move(ctx, "商品 a.dat", "done/x/a.dat"); err != nil || !bytes.Equal(must(read(t, place, "done/x/a.dat")), content) {
				t.Errorf("the file changed as it moved: %v", err)
			}
			if files := must(place.List(ctx, "done")); len(files) != 1 || files[0].Name != "done/x" || !files[0].Folder {
				t.Errorf("done holds %v", files)
			}
			err := place.Remove(ctx, "done/x/a.dat")
			if _, gone := read(t, place, "done/x/a.dat"); err != nil || !errors.Is(gone, fs.ErrNotExist) {
				t.Errorf("removing gave %v, and reading %v", err, gone)
			}
			if place.Put(ctx, "../out", strings.NewReader("")) == nil {
				t.Error("a name left the place")
			}
		})
	}
}

func TestHostKeys(t *testing.T) {
	sftp := testserver.SSHD(t)
	right, wrong := sftp.HostKeys[0], string(must(os.ReadFile(sftp.Key.File+".pub")))
	knownHosts := func(host, key string) string {
		path := filepath.Join(t.TempDir(), "known_hosts")
		if err := os.WriteFile(path, []byte(knownhosts.Normalize(host)+" "+key), 0o600); err != nil {
			t.Fatal(err)
		}
		return path
	}
	for _, c := range []struct {
		keys        []string
		file, fault string
	}{
		{[]string{wrong, right}, "", ""}, {nil, knownHosts(sftp.Host, right), ""},
		{[]string{wrong}, "", "shows the host key ssh-ed25519 SHA256:"}, {nil, knownHosts(sftp.Host, wrong), "key mismatch"},
		{nil, knownHosts("127.0.0.1:1", right), "has no host key"}, {nil, "", "either host_keys or known_hosts"},
	} {
		sftp.HostKeys, sftp.KnownHosts = c.keys, c.file
		place, err := (&places.Spec{SFTP: sftp}).Open(t.Context())
		if err == nil {
			_ = place.Close()
		}
		if (err == nil) != (c.fault == "") || err != nil && !strings.Contains(err.Error(), c.fault) {
			t.Errorf("got %v, want %q", err, c.fault)
		}
	}
}

func TestServerThatFailsInMidFile(t *testing.T) {
	sftp := testserver.SSHD(t)
	if err := os.WriteFile(filepath.Join(sftp.Folder, "a"), noise(), 0o600); err != nil {
		t.Fatal(err)
	}
	line := testserver.NewLine(t, sftp.Host)
	sftp.Host = line.Address
	for fault, fail := range map[string]func(int64){"connection lost": line.Cut, "silent for": line.Stall} {
		fail(2 << 20)
		place, usual := open(t, places.Spec{SFTP: sftp}), *places.Patience
		if fault == "silent for" {
			*places.Patience = 300 * time.Millisecond
		}
		if _, err := read(t, place, "a"); err == nil || !strings.Contains(err.Error(), fault) {
			t.Errorf("got %v, want %q", err, fault)
		}
		*places.Patience = usual
	}
}
