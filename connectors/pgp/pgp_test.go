package pgp_test

import (
	"bytes"
	"io"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/nayose-mdm/nayose/connectors"
	"github.com/nayose-mdm/nayose/connectors/pgp"
	"github.com/nayose-mdm/nayose/testenv/testdb"
	"github.com/nayose-mdm/nayose/testenv/testserver"
)

func TestASecondMessageIsNeverDropped(t *testing.T) {
	dir := testdb.Folder(t)
	gpg := func(input string, args ...string) []byte {
		common := []string{"--homedir", dir, "--batch", "--trust-model", "always", "--pinentry-mode", "loopback", "--passphrase", ""}
		return testserver.Run(t, []byte(input), "gpg", append(common, args...)...)
	}
	t.Cleanup(func() { _ = exec.Command("gpgconf", "--homedir", dir, "--kill", "all").Run() })
	gpg("", "--quick-generate-key", "both", "future-default")
	public := gpg("", "--export")
	if err := os.WriteFile(dir+"/key", gpg("", "--export-secret-keys"), 0o600); err != nil {
		t.Fatal(err)
	}
	for _, form := range []string{
		"-e -s -z 0", "-e -s", "-e -s -a", "-e", "-s -z 0", "-s -a", "-s --compress-algo zip", "-s --compress-algo zlib", "-s --compress-algo bzip2",
	} {
		var spec pgp.Spec
		args := strings.Fields(form)
		if slices.Contains(args, "-s") {
			spec.Signers = []string{"public"}
		}
		if slices.Contains(args, "-e") {
			spec.Key, args = &connectors.Secret{File: dir + "/key"}, append(args, "-r", "both")
		}
		keys, err := spec.Open(func(string) ([]byte, error) { return public, nil })
		if err != nil {
			t.Fatal(err)
		}
		read := func(parts ...[]byte) (string, error) {
			file := slices.Concat(parts...)
			in, err := keys.Read(io.NewSectionReader(bytes.NewReader(file), 0, int64(len(file))))
			if err != nil {
				return "", err
			}
			content, err := io.ReadAll(in)
			return string(content), err
		}
		// The long one is written in packets of partial lengths.
		for _, content := range []string{"short", strings.Repeat("long", 50_000)} {
			first, second := gpg(content, args...), gpg("second", args...)
			if got, err := read(first); got != content || err != nil {
				t.Errorf("gpg %s: one message gives %d of %d bytes, and %v", form, len(got), len(content), err)
			}
			if _, err := read(first, []byte("\r\n")); err != nil && !strings.Contains(form, "bzip2") {
				t.Errorf("gpg %s: a line end after it gives %v", form, err)
			}
			followers := [][]byte{second, append([]byte("\n"), gpg("binary", "-s")...)}
			if !slices.Contains(args, "-a") {
				followers = append(followers, []byte("\xFC\x04more")) // A packet that the library passes over.
			}
			for _, more := range followers {
				if _, err := read(first, more); err == nil || !strings.Contains(err.Error(), "more follows") {
					t.Errorf("gpg %s: %d more bytes give %v", form, len(more), err)
				}
			}
		}
	}
}
