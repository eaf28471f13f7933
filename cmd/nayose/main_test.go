package main

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/nayose-mdm/nayose/internal/sample"
	"github.com/nayose-mdm/nayose/testenv"
	"github.com/nayose-mdm/nayose/testenv/testdb"
)

// TestMain puts the program on the PATH as "nayose", so that tests run it as users do.
func TestMain(m *testing.M) { testscript.Main(m, map[string]func(){"nayose": main}) }

var exampleConfig = testenv.Root("examples/vending/nayose.yaml")

// TestScripts runs the business cases in testdata/scripts on each database. $VENDING is the example configuration,
// $LAYOUTS the folder of its copybooks, $CUSTOMERS a small one for customers, and $TARGETS one with targets.
func TestScripts(t *testing.T) {
	testdb.Each(t, func(t *testing.T, database testdb.Maker) {
		testscript.Run(t, testscript.Params{
			Dir:  "testdata/scripts",
			Cmds: map[string]func(*testscript.TestScript, bool, []string){"replace": replace},
			Setup: func(env *testscript.Env) error {
				env.Setenv("VENDING", exampleConfig)
				env.Setenv("LAYOUTS", testenv.Root("examples/vending/layouts"))
				env.Setenv("CUSTOMERS", testenv.Root("cmd/nayose/testdata/customers.yaml"))
				env.Setenv("TARGETS", testenv.Root("cmd/nayose/testdata/targets.yaml"))
				env.Setenv("NAYOSE_DATA", testdb.Folder(t))
				env.Setenv("NAYOSE_DATABASE", database(t))
				env.Setenv("NAYOSE_USER", "first")
				return nil
			},
		})
	})
}

// replace is the script command "replace FILE OLD NEW", in which \n is a line end.
func replace(ts *testscript.TestScript, _ bool, args []string) {
	text, old := ts.ReadFile(args[0]), strings.ReplaceAll(args[1], `\n`, "\n")
	if !strings.Contains(text, old) {
		ts.Fatalf("%s lacks %q", args[0], old)
	}
	ts.Check(os.WriteFile(ts.MkAbs(args[0]), []byte(strings.Replace(text, old, strings.ReplaceAll(args[2], `\n`, "\n"), 1)), 0o600))
}

// A testHub is the place of one hub under the example configuration.
type testHub struct {
	testing.TB
	data, database string
	// env holds variables of its commands, such as another NAYOSE_CONFIG.
	env []string
}

func newHub(t testing.TB, database string) *testHub {
	return &testHub{TB: t, data: testdb.Folder(t), database: database}
}

func (h *testHub) command(args ...string) *exec.Cmd {
	cmd := exec.CommandContext(h.Context(), "nayose", args...)
	cmd.Env = append(os.Environ(), "NAYOSE_CONFIG="+exampleConfig, "NAYOSE_DATA="+h.data, "NAYOSE_DATABASE="+h.database)
	cmd.Env = append(cmd.Env, h.env...)
	return cmd
}

// configure gives the hub the example's configuration with texts replaced, given as old and new in turn, and more at its end.
func (h *testHub) configure(more string, replacements ...string) {
	h.Helper()
	text := strings.ReplaceAll(string(readFile(h, exampleConfig)), "layouts/", filepath.Dir(exampleConfig)+"/layouts/")
	for i := 0; i < len(replacements); i += 2 {
		if !strings.Contains(text, replacements[i]) {
			h.Fatalf("the example lacks %q", replacements[i])
		}
		text = strings.Replace(text, replacements[i], replacements[i+1], 1)
	}
	h.env = append(h.env, "NAYOSE_CONFIG="+putFile(h, filepath.Join(h.TempDir(), "nayose.yaml"), []byte(text+more)))
}

// run returns what a command that must succeed prints.
func (h *testHub) run(args ...string) string {
	h.Helper()
	var stderr bytes.Buffer
	cmd := h.command(args...)
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		h.Fatalf("nayose %v: %v\n%s%s", args, err, out, &stderr)
	}
	return string(out)
}

// fail returns all that a command that must fail prints.
func (h *testHub) fail(args ...string) string {
	h.Helper()
	out, err := h.command(args...).CombinedOutput()
	if err == nil {
		h.Fatalf("nayose %v succeeded:\n%s", args, out)
	}
	return string(out)
}

// writeSample returns the folder of a small synthetic delivery, which has files and expected in it.
func writeSample(t testing.TB, days int) string {
	t.Helper()
	dir := testdb.Folder(t)
	if _, err := sample.Write(dir, sample.Options{Machines: 400, Days: days, Seed: 7}); err != nil {
		t.Fatal(err)
	}
	return dir
}

func glob(t testing.TB, parts ...string) []string {
	t.Helper()
	paths, err := filepath.Glob(filepath.Join(parts...))
	if err != nil || len(paths) == 0 {
		t.Fatalf("no file is like %v: %v", parts, err)
	}
	return paths
}

func readFile(t testing.TB, path string) []byte {
	t.Helper()
	content, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return content
}

func putFile(t testing.TB, path string, content []byte) string {
	t.Helper()
	if err := os.WriteFile(path, content, 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}
