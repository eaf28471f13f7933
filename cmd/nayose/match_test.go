package main

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/nayose-mdm/nayose/examples/vending"
)

// TestTrainedModelServesBulkAndSingleLoads takes the machines' linking rules away, and has a model stand in for them.
func TestTrainedModelServesBulkAndSingleLoads(t *testing.T) {
	t.Parallel()
	sample, dir, h := writeSample(t, 1), t.TempDir(), newHub(t, "")
	if err := os.CopyFS(dir, vending.Files); err != nil {
		t.Fatal(err)
	}
	config, model := filepath.Join(dir, "nayose.yaml"), filepath.Join(dir, "machine.yaml")
	ruleless := regexp.MustCompile(`(?s)      rules:\n        - \{name: host number.*?(      never:)`).ReplaceAllString(string(readFile(t, config)), "$1")
	putFile(t, config, []byte(ruleless))
	h.run("load", "--config", config, filepath.Join(sample, "files"))
	h.run("act", "not-a-match", "--config", config, "--reason", "a label", "machine-400", "machine-401")

	if out := h.run("train", "machine", "--config", config, "--out", model); !strings.Contains(out, "1 decided pair") {
		t.Error(out)
	}
	if text := string(readFile(t, model)); strings.Contains(text, "contact_phone") || strings.Contains(text, "acquisition_cost") {
		t.Error("the model holds a tagged attribute")
	}
	putFile(t, config, []byte(strings.Replace(ruleless, "    title: site\n", "    title: site\n    model: machine.yaml\n", 1)))
	h.run("apply", "--config", config)
	if machines := len(parseCSV(t, h.run("export", "machine"))); machines < 392 || machines > 408 {
		t.Errorf("the model makes %d machines of 400", machines)
	}

	// One more row for a known machine finds it, as a rebuild would.
	field := readFile(t, glob(t, sample, "files/field/machines_*")[0])
	lines := strings.SplitAfter(string(field), "\n")
	key, rest, _ := strings.Cut(lines[1], ",")
	h.run("load", "--config", config, putFile(t, filepath.Join(dir, "machines_20260302.csv"), []byte(lines[0]+"NEW,"+rest)))
	if out := h.run("explain", "machine/field:NEW"); !regexp.MustCompile(`field:NEW and field:` + key + `: scored (99|100)`).MatchString(out) {
		t.Error(out)
	}
	h.run("verify")

	putFile(t, model, []byte(strings.Replace(string(readFile(t, model)), "kind: ", "kind: x", 1)))
	if out := h.fail("plan", "--config", config); !regexp.MustCompile(`machine.yaml line \d+: there is no kind`).MatchString(out) {
		t.Error(out)
	}
}
