package feed

import (
	"cmp"
	"errors"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/nayose-mdm/nayose/connectors/unwrap"
	"github.com/nayose-mdm/nayose/domain/model"
)

var nameParts = strings.NewReplacer(`\*`, `.*`, `\{date\}`, `(?P<date>\d{8}|\d{4}-\d\d-\d\d)`, `\{time\}`, `(?P<time>\d{6})`, `\{scope\}`, `(?P<scope>.+?)`)

func (f *Feed) compileNames() (err error) {
	if len(f.Files) == 0 {
		return errors.New("a feed needs at least one name pattern under files")
	}
	patterns := slices.Clone(f.Files)
	for _, pattern := range f.Files {
		// Windows zips a.csv as a.zip.
		if extension := path.Ext(pattern); extension != "" && !strings.ContainsAny(extension, "*{") {
			patterns = append(patterns, strings.TrimSuffix(pattern, extension)+".zip")
		}
	}
	for _, pattern := range patterns {
		compiled, err := compilePattern(lowerExtension(pattern), nameParts)
		if err == nil && strings.Contains(pattern, "{scope}") && (!f.Snapshot || f.Scope != "") && f.Replaces == nil {
			err = errors.New("{scope} is for a snapshot that has no scope field, or a feed that has replaces")
		}
		if err != nil {
			return model.At(err, "files")
		}
		f.patterns = append(f.patterns, compiled)
	}
	return f.compileControl()
}

func compilePattern(pattern string, parts *strings.Replacer) (*regexp.Regexp, error) {
	expression := parts.Replace(regexp.QuoteMeta(pattern))
	if strings.Contains(expression, `\{`) {
		return nil, fmt.Errorf("%q has an unknown part in braces", pattern)
	}
	return regexp.Compile(`^` + expression + `$`)
}

func lowerExtension(name string) string {
	extension := path.Ext(name)
	return strings.TrimSuffix(name, extension) + strings.ToLower(extension)
}

func submatch(pattern *regexp.Regexp, found []string, name string) string {
	if i := pattern.SubexpIndex(name); i >= 0 && found != nil {
		return found[i]
	}
	return ""
}

// namePart returns one part of a file's name, and whether the name fits any pattern.
func (f *Feed) namePart(file, part string) (string, bool) {
	for _, name := range [2]string{unwrap.Name(file), file} {
		for _, pattern := range f.patterns {
			if found := pattern.FindStringSubmatch(lowerExtension(name)); found != nil {
				return submatch(pattern, found, part), true
			}
		}
	}
	return "", false
}

// Takes reports whether a file's name fits one of the feed's patterns.
func (f *Feed) Takes(file string) bool {
	_, fits := f.namePart(file, "")
	return fits
}

func (f *Feed) namesHave(part string) bool {
	return !slices.ContainsFunc(f.Files, func(pattern string) bool { return !strings.Contains(pattern, part) })
}

// TimeOf returns the source's time of a file: the one in its name or, for a feed whose names have none, modified.
func (f *Feed) TimeOf(file string, modified time.Time) (time.Time, error) {
	date, _ := f.namePart(file, "date")
	clock, _ := f.namePart(file, "time")
	switch {
	case date != "":
		moment, err := time.ParseInLocation("20060102150405", strings.ReplaceAll(date, "-", "")+cmp.Or(clock, "000000"), f.zone)
		if err != nil {
			return moment, fmt.Errorf("%s in the name is no time on the calendar", date+clock)
		}
		return moment, nil
	case f.namesHave("{date}") && f.time == nil:
		return time.Time{}, fmt.Errorf("the name does not give the file's date as %s does; rename the file or state its time", f.Files[0])
	}
	return modified, nil
}

// nameScope returns the scope in a snapshot's name.
func (f *Feed) nameScope(file string) (string, error) {
	scope, _ := f.namePart(file, "scope")
	if scope == "" && f.namesHave("{scope}") {
		return "", fmt.Errorf("the name does not give the snapshot's scope as %s does; rename the file", f.Files[0])
	}
	return fold(scope), nil
}
