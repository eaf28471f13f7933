package main

import (
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"

	"github.com/nayose-mdm/nayose/testenv"
	"github.com/nayose-mdm/nayose/testenv/testdb"
)

// The page's commands must print what it shows, where … stands for any text, and its YAML must be the example's.
func TestTheTutorialIsTrue(t *testing.T) {
	t.Parallel()
	dir, ran := testdb.Folder(t), 0
	must(0, os.CopyFS(dir, os.DirFS(testenv.Root("examples/customers"))))
	page := string(readFile(t, testenv.Root("docs/tutorial.md")))
	for _, block := range regexp.MustCompile("(?s)```(console|yaml)(\n.*?)\n```").FindAllStringSubmatch(page, -1) {
		if block[1] == "yaml" {
			checkSays(t, string(readFile(t, dir+"/nayose.yaml")), block[2])
			continue
		}
		for _, step := range strings.Split(block[2], "\n$ ")[1:] {
			line, shown, _ := strings.Cut(step, "\n")
			cmd := exec.CommandContext(t.Context(), "sh", "-c", line)
			cmd.Dir, cmd.Env = dir, append(os.Environ(), "NAYOSE_CONFIG=nayose.yaml", "NAYOSE_DATA=", "NAYOSE_DATABASE=")
			out, err := cmd.CombinedOutput()
			if want := regexp.MustCompile("(?s)^" + strings.ReplaceAll(regexp.QuoteMeta(shown), "…", ".*") + "\n$"); err != nil || !want.Match(out) {
				t.Fatalf("$ %s\n%s(%v), but the page shows\n%s", line, out, err, shown)
			}
			ran++
		}
	}
	checkEqual(t, "the number of commands that ran", ran, strings.Count(page, "\n$ "))
}
