package main

import (
	"os"
	"strings"
	"testing"
)

func TestDecode(t *testing.T) {
	t.Chdir(t.TempDir())
	for name, text := range map[string]string{
		"a.csv":   "Stock\nid,name,\n007,\"<a> \"\"b\"\"\",\n008\n009,c,\n",
		"a.jsonl": "{\"a\": {\"b\": [1.10]}}\n{\"a\":",
		"a.cpy":   "       01 R.\n          05 N PIC S9(3) COMP-3.\n          05 T PIC X(2).\n",
		"a.dat":   "\x12\x3d\xc1\x81",
	} {
		if err := os.WriteFile(name, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	for _, c := range []struct{ args, stdout, stderr, failure string }{
		{"a.dat --layout a.cpy --encoding IBM930 --recfm F", `{"N":-123,"T":"Aｱ"}` + "\n", "", ""},
		{"a.csv", `{"id":"007","name":"<a> \"b\""}` + "\n" + `{"id":"009","name":"c"}` + "\n", "a.csv line 4, it has 1 of the 3 cells", "a.csv: 1 of 3 rows"},
		{"a.jsonl", `{"a":{"b":[1.10]}}` + "\n", "", "a.jsonl: line 2 stops in the middle"},
		{"a.csv --set sheet=1", "", "", "a.csv: the format delimited has no setting sheet"},
	} {
		var stdout, stderr strings.Builder
		command := decodeCommand()
		command.SilenceErrors, command.SilenceUsage = true, true
		command.SetArgs(strings.Fields(c.args))
		command.SetOut(&stdout)
		command.SetErr(&stderr)
		err := command.Execute()
		if stdout.String() != c.stdout || !strings.HasPrefix(stderr.String(), c.stderr) ||
			(err == nil) != (c.failure == "") || err != nil && !strings.HasPrefix(err.Error(), c.failure) {
			t.Errorf("decode %s gives\n%s%s%v", c.args, &stdout, &stderr, err)
		}
	}
}
