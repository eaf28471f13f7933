package report

import (
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/nayose-mdm/nayose/testenv"
)

func TestLibreOfficeShowsTheFigures(t *testing.T) {
	soffice, dir := testenv.Program(t, "soffice"), t.TempDir()
	r := smallMonth()
	r.Lines[0].Note, r.Lines[1].Note = "=1+1", "_x0041_x0042_"
	// The filter's options ask for every sheet as it is shown, in UTF-8 with | between cells.
	args := []string{
		"-env:UserInstallation=" + (&url.URL{Scheme: "file", Path: filepath.Join(dir, "profile")}).String(), "--headless",
		"--convert-to", "csv:Text - txt - csv (StarCalc):124,34,76,1,,0,false,true,true,false,false,-1", "--outdir", dir,
	}
	for _, language := range []Language{English, Japanese} {
		path := filepath.Join(dir, string(language)+".xlsx")
		if err := os.WriteFile(path, written(t, r, language).raw, 0o600); err != nil {
			t.Fatal(err)
		}
		args = append(args, path)
	}
	command := exec.CommandContext(t.Context(), soffice, args...)
	command.Env = append(os.Environ(), "LC_ALL=C.UTF-8")
	if out, err := command.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	for sheet, wanted := range map[string][]string{
		"en-Summary":        {"Stock total|1,231,867|4,321|700|1,236,888", "Count gain|-2,500|0|0|-2,500", "|87,000", "2026-04-02 09:30:15"},
		"en-Lines":          {"2026-03-03|host|000000000003|Unassigned|Unassigned|Expired|Valued|10.5|66.55|700|", "|=1+1|", "|_x0041_x0042_|"},
		"en-Control totals": {"Difference||||||||||0|0|0|0||0|0"},
		"ja-総括表":            {"廃棄・差異合計|1,231,867|4,321|700|1,236,888", "棚卸差益|△2,500|0|0|△2,500", "自販機除却損|0|87,000|0|87,000"},
		"ja-明細":             {"2026/03/04|host|000000000004|east|品川|棚卸差益|評価済|△38|66.55|△2,500|"},
	} {
		shown, err := os.ReadFile(filepath.Join(dir, sheet+".csv"))
		if err != nil {
			t.Fatal(err)
		}
		for _, want := range wanted {
			if !strings.Contains(strings.ReplaceAll(strings.Join(strings.Fields(string(shown)), " "), " |", "|"), want) {
				t.Errorf("%s does not show %q:\n%s", sheet, want, shown)
			}
		}
	}
}
