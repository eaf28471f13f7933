// Package testenv finds what tests need from outside. A test skips without it, saying why; in CI it fails.
package testenv

import (
	"flag"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"testing"
)

// Root returns a path inside the project.
func Root(path string) string {
	_, file, _, _ := runtime.Caller(0)
	return filepath.Join(filepath.Dir(file), "..", path)
}

// Shared returns a path inside the folder of public test data, "shared", that lies beside the project.
func Shared(t testing.TB, path string) string {
	t.Helper()
	path = Root(filepath.Join("..", "shared", path))
	if _, err := os.Stat(path); err != nil {
		Missing(t, path)
	}
	return path
}

// Program returns the path of a program.
func Program(t testing.TB, name string) string {
	t.Helper()
	path, err := exec.LookPath(name)
	if err != nil {
		Missing(t, "the program "+name)
	}
	return path
}

// Variable returns the value of an environment variable.
func Variable(t testing.TB, name string) string {
	t.Helper()
	value := os.Getenv(name)
	if value == "" {
		Missing(t, "the variable "+name)
	}
	return value
}

// Seed makes property tests repeatable. A seed given with -rapid.seed wins.
func Seed() {
	_ = flag.Set("rapid.nofailfile", "true")
	if seed := flag.Lookup("rapid.seed"); seed != nil && seed.Value.String() == "0" {
		_ = seed.Value.Set("1")
	}
}

// Missing ends a test that lacks something.
func Missing(t testing.TB, what string) {
	t.Helper()
	if os.Getenv("CI") != "" {
		t.Fatalf("CI must provide %s", what)
	}
	t.Skipf("needs %s", what)
}
