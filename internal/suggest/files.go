package suggest

import (
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/nayose-mdm/nayose/connectors/unwrap"
	"github.com/nayose-mdm/nayose/internal/feed"
)

var (
	dateInName = regexp.MustCompile(`(^|\D)((?:19|20)\d\d(?:\d{4}|-\d\d-\d\d))(?:([-_T]?)([01]\d[0-5]\d[0-5]\d|2[0-3][0-5]\d[0-5]\d))?(\D|$)`)
	braces     = strings.NewReplacer("{", "*", "}", "*")
	figures    = regexp.MustCompile(`\d+`)
)

// A fileName is a sample's name, taken apart.
type fileName struct {
	// pattern fits the name and those of later files.
	pattern string
	// title is the name less its date and extension.
	title string
	// date is YYYYMMDD, or blank.
	date string
}

// parseName takes the file's own name, and that of the data if the file is an archive.
func parseName(outer, inner string) fileName {
	name := unwrap.Name(outer)
	if unwrap.HasExtension(outer, ".zip") && filepath.Ext(name) == "" {
		name += filepath.Ext(inner)
	}
	extension := filepath.Ext(name)
	if isDigits(strings.TrimPrefix(extension, ".")) {
		extension = ""
	}
	stem := braces.Replace(strings.TrimSuffix(name, extension))
	parsed := fileName{pattern: stem, title: stem}
	if m := dateInName.FindStringSubmatchIndex(stem); m != nil {
		date := strings.ReplaceAll(stem[m[4]:m[5]], "-", "")
		if _, err := time.Parse("20060102", date); err == nil {
			before, stamp, after := stem[:m[4]], "{date}", stem[m[10]:]
			if m[8] >= 0 {
				stamp += stem[m[6]:m[7]] + "{time}"
			}
			// What follows the date is often a serial number.
			parsed = fileName{before + stamp + strings.TrimRight(after, "0123456789_-"), before + " " + strings.TrimRight(after, "0123456789"), date}
		}
	}
	parsed.pattern += "*" + braces.Replace(extension)
	return parsed
}

// findControl returns the settings of a control file beside the sample that states its number of records, or nil.
func findControl(path, date string, records int) *feed.Control {
	path = unwrap.Name(path)
	stem := strings.TrimSuffix(path, filepath.Ext(path))
	for _, extension := range []string{".ctrl", ".ctl", ".cnt", ".end", ".ok"} {
		for _, name := range []string{stem + extension, stem + strings.ToUpper(extension)} {
			if info, err := os.Stat(name); err != nil || name == path || !info.Mode().IsRegular() || info.Size() > 1<<10 {
				continue
			}
			text, err := os.ReadFile(name)
			if line := controlLine(string(text), date, records); err == nil && line != "" {
				return &feed.Control{Extension: extension, Line: line}
			}
		}
	}
	return nil
}

// controlLine returns the pattern of a control file's text, or nothing if that lacks the count.
func controlLine(text, date string, records int) string {
	counted, dated := false, false
	line := figures.ReplaceAllStringFunc(braces.Replace(strings.Trim(text, "\ufeff\x1a \t\r\n")), func(figure string) string {
		switch n, err := strconv.Atoi(figure); {
		case figure == date && !dated:
			dated = true
			return "{date}"
		case err == nil && n == records && !counted:
			counted = true
			return "{count}"
		}
		return "*"
	})
	if !counted {
		return ""
	}
	return line
}

// fromFolder returns a layout's path as a configuration in a folder names it: relative if it lies below, and
// otherwise, or where the folder is unknown, absolute.
func fromFolder(folder, path string) string {
	absolute, err := filepath.Abs(path)
	if err != nil {
		return path
	}
	if base, err := filepath.Abs(folder); err == nil && folder != "" {
		if relative, err := filepath.Rel(base, absolute); err == nil && filepath.IsLocal(relative) {
			return filepath.ToSlash(relative)
		}
	}
	return absolute
}
