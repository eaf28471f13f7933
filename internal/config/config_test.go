package config_test

import (
	"fmt"
	"io/fs"
	"strings"
	"testing"

	"github.com/nayose-mdm/nayose/internal/config"
)

const (
	base = `time_zone: Asia/Tokyo
sources: {erp: The ERP., host: The mainframe.}
entities:
  route:
    attributes:
      branch: {type: text}
    scope: {branch: branch}
  product:
    attributes:
      name: {type: text}
      size: {type: number}
      cost: {type: money, dated: true}
      route: {type: reference, to: route}
    title: name
    stake: cost
    scope: {follows: route}
    match:
      rules:
        - {name: by name, same: [name]}
    survivorship:
      sources: [erp, host]
    quality:
      - {attribute: size, min: 1}
movements:
  stock:
    kinds:
      sale:
      expired: {writeoff: loss}
      undone: {writeoff: reversal, of: expired}
    attributes:
      machine: {type: reference, to: product}
      product: {type: reference, to: product}
      route: {type: reference, to: route} # of the line
      quantity: {type: number}
    required: [quantity]
writeoff: {currency: JPY, stock: stock}
value_maps:
  sizes: {01: 250, L: 500}
feeds:
  products:
    source: erp
    entity: product
    files: products_{date}.csv
    format: {delimited: {}}
    snapshot: true
    key: id
    map:
      name: name
      size: {field: size, through: sizes}
  routes:
    source: host
    entity: route
    files: a.dat
    format: {copybook: {layout: a.cpy}}
    key: R-NO
need_approval: [merge]
policies:
  - {name: all, subject: {role: [admin]}, allow: [read]}
`
	copybook = "       01 R.\n          05 R-NO PIC 9(4).\n"
)

func parse(text string) (*config.Config, error) { return parseWith(text, copybook) }

func parseWith(text, layout string) (*config.Config, error) {
	return config.Parse("my.yaml", []byte(text), func(name string) ([]byte, error) {
		if name != "a.cpy" {
			return nil, &fs.PathError{Op: "open", Path: name, Err: fs.ErrNotExist}
		}
		return []byte(layout), nil
	})
}

func mustParse(t *testing.T, text string) *config.Config {
	t.Helper()
	c, err := parse(text)
	if err != nil {
		t.Fatal(err)
	}
	return c
}

func edited(t *testing.T, old, with string) string {
	t.Helper()
	if strings.Count(base, old) != 1 {
		t.Fatalf("%q is not in one place", old)
	}
	return strings.Replace(base, old, with, 1)
}

func TestMistakesGiveFileLineAndCause(t *testing.T) {
	// Each is reported on the line of the edit, or on the line that has the text at.
	for _, c := range []struct{ old, with, cause, at string }{
		{old: "title: name", with: "title: name: x", cause: "mapping values are not allowed"},
		{old: "title: name", with: "stake: cost", cause: "already defined", at: "stake: cost"},
		{old: "snapshot: true", with: "snapshots: true", cause: `there is no setting "snapshots" here`},
		{old: "{field: size,", with: "{fields: size,", cause: `there is no setting "fields" here`},
		{old: "snapshot: true", with: "snapshot: daily", cause: "where true or false belongs"},
		{old: "snapshot: true", with: "hold_above: many", cause: "where a number belongs"},
		{old: "title: name", with: "title: [name]", cause: "a list stands where text belongs"},
		{old: "required: [quantity]", with: "required: quantity", cause: "where a list in brackets belongs"},
		{old: "{delimited: {}}", with: "csv", cause: "wrong shape"},
		{old: "need_approval:", with: "---\nneed_approval:", cause: "a second YAML document"},
		{old: "Asia/Tokyo", with: "Tokyo", cause: "is not a time zone"},
		{old: "Asia/Tokyo", with: "Local", cause: "is not a time zone"},
		{old: "{erp:", with: "{ERP:", cause: "a name is lower-case"},
		{old: "{erp:", with: "{steward:", cause: "uses this name itself"},
		{old: "name: {type: text}", with: "id: {type: text}", cause: "entities.product.attributes.id: the hub uses this name"},
		{old: "name: {type: text}", with: "name:", cause: "needs a type"},
		{old: "type: money", with: "type: yen", cause: `there is no type "yen"`},
		{old: "size: {type: number}", with: "size: {type: number, scale: 10}", cause: "scale is for numbers and money, from 0 to 9"},
		{old: "size: {type: number}", with: "size: {type: reference}", cause: "a reference needs to"},
		{old: "size: {type: number}", with: "size: {type: reference, to: box}", cause: `there is no entity "box"`},
		{old: "      branch: {type: text}\n", cause: "at least one attribute", at: "  route:\n    attributes:"},
		{old: "title: name", with: "title: label", cause: `there is no attribute "label"`},
		{old: "stake: cost", with: "stake: size", cause: "must be of the type money"},
		{old: "{follows: route}", with: "{follows: route, branch: name}", cause: "either follows"},
		{old: "{follows: route}", with: "{follows: name}", cause: "must be of the type reference"},
		{old: "    scope: {branch: branch}", cause: "has no scope to follow", at: "{follows: route}"},
		{old: "}\n    scope: {branch: branch}", with: "}\n      up: {type: reference, to: route}\n    scope: {follows: up}", cause: "in a circle", at: "{follows: up}"},
		{old: "same: [name]", with: "same: [label]", cause: `"label"`},
		{old: "[erp, host]", with: "[erp, crm]", cause: `there is no source "crm"`},
		{old: "min: 1", with: "min: one", cause: "is not a number"},
		{old: "  stock:\n", with: "  route:\n", cause: "uses this name itself"},
		{old: "writeoff: loss", with: "writeoff: lost", cause: `there is no write-off effect "lost"`},
		{old: "of: expired", with: "of: sale", cause: "names a loss or a gain"},
		{old: "quantity: {type", with: "kind: {type", cause: "uses this name itself"},
		{old: "required: [quantity]", with: "required: [count]", cause: `there is no attribute "count"`},
		{old: "required: [quantity]", with: "required: []", cause: "must list quantity as required", at: "currency"},
		{old: "machine: {type", with: "vendor: {type", cause: "needs stock to have the reference machine", at: "currency"},
		{old: "JPY", with: "¥", cause: "a currency of three letters"},
		{old: "stock: stock", with: "stock: sales", cause: `there is no movement type "sales"`},
		{old: "L: 500", with: "1: 500", cause: "only in width, case or leading zeros"},
		{old: "source: erp", with: "source: crm", cause: `feeds.products.source: there is no source "crm"; choose from erp, host`},
		{old: "through: sizes", with: "through: size", cause: `there is no value map "size"`},
		{old: "      name: name", with: "      label: name", cause: `there is no attribute "label"`},
		{old: "    key: id\n", cause: "needs either field or value", at: "  products:"},
		{old: "{delimited: {}}", with: "{delimited: {encoding: SJ}}", cause: "unknown encoding"},
		{old: "{delimited: {}}", with: "{delimited: }", cause: `as in "delimited: {}"`},
		{old: "a.cpy", with: "b.cpy", cause: "b.cpy"},
		{old: "[merge]", with: "[marry]", cause: `there is no act "marry"`},
		{old: "[read]", with: "[write]", cause: `"write"`},
	} {
		text := edited(t, c.old, c.with)
		place := strings.Index(base, c.old)
		if c.at != "" {
			place = strings.LastIndex(text, c.at) + len(c.at)
		}
		line := fmt.Sprintf("my.yaml line %d", 1+strings.Count(text[:place], "\n"))
		_, err := parse(text)
		if got := fmt.Sprint(err); !strings.HasPrefix(got, line+",") && !strings.HasPrefix(got, line+":") || !strings.Contains(got, c.cause) {
			t.Errorf("%q as %q gives %v; expected %s and %q", c.old, c.with, err, line, c.cause)
		}
	}
	if _, err := parse("# nothing\n"); fmt.Sprint(err) != "my.yaml is empty" {
		t.Errorf("an empty file gives %v", err)
	}
}

func TestFingerprintIgnoresCommentsAndLayout(t *testing.T) {
	want := mustParse(t, base).Fingerprint
	for _, text := range []string{
		"\ufeff# Ours.\n\n" + strings.ReplaceAll(base, "\n", "\r\n"),
		edited(t, " # of the line", ""),
		edited(t, "key: id", `key: {field: ["id"]}`),
		edited(t, "sizes: {01: 250, L: 500}", "sizes:\n    L: '500'\n    '01': 250"),
		edited(t, "    snapshot: true\n    key: id\n", "    key: id\n    snapshot: true\n"),
		edited(t, "    key: R-NO\n", "    key: R-NO\n    snapshot: false\n"),
	} {
		if mustParse(t, text).Fingerprint != want {
			t.Errorf("the fingerprint changes with\n%s", text)
		}
	}
	stored, err := mustParse(t, base).Bundle.Open()
	if err != nil || stored.Fingerprint != want {
		t.Errorf("the stored configuration differs: %v", err)
	}
}

func TestFingerprintsFollowEveryChangeOfMeaning(t *testing.T) {
	before := mustParse(t, base)
	seen := map[string]string{before.Fingerprint: "no change"}
	for _, c := range []struct {
		old, with string
		// rereads says that the feed of products gives other rows, and reruns that their entity has other rules.
		rereads, reruns bool
	}{
		{"Asia/Tokyo", "UTC", true, false},
		{"L: 500", "L: 600", true, false},
		{"key: id", "key: {field: id, pad: [4]}", true, false},
		{"snapshot: true", "snapshot: false", true, false},
		{"{delimited: {}}", "{delimited: {encoding: CP932}}", true, false},
		{"size: {type: number}", "size: {type: number, scale: 0}", true, true},
		{"snapshot: true", "snapshot: true\n    hold_above: 0", false, false},
		{"key: R-NO", "key: {field: R-NO, pad: [4]}", false, false},
		{"The ERP.", "SAP.", false, false},
		{"[read]", "[read, load]", false, false},
		{"[merge]", "[undo]", false, false},
		{"JPY", "USD", false, false},
		{"same: [name]", "same: [name, size]", false, true},
		{"[erp, host]", "[host, erp]", false, true},
		{"dated: true", "dated: false", false, true},
	} {
		after := mustParse(t, edited(t, c.old, c.with))
		if other, taken := seen[after.Fingerprint]; taken {
			t.Errorf("%q has the fingerprint of %q", c.with, other)
		}
		seen[after.Fingerprint] = c.with
		if after.ReadsAlike(before, "products") == c.rereads || after.Entity("product").SameAs(before.Entity("product")) == c.reruns {
			t.Errorf("%q: expected rereads %t and reruns %t", c.with, c.rereads, c.reruns)
		}
	}
	const name, size = "      name: {type: text}\n", "      size: {type: number}\n"
	if mustParse(t, edited(t, name+size, size+name)).Fingerprint == before.Fingerprint {
		t.Error("the order of attributes, which exports follow, leaves the fingerprint as it is")
	}
	after, err := parseWith(base, strings.Replace(copybook, "(4)", "(5)", 1))
	if err != nil || after.Fingerprint == before.Fingerprint || after.ReadsAlike(before, "routes") || !after.ReadsAlike(before, "products") {
		t.Errorf("a changed copybook is not seen as a change of its feed alone: %v", err)
	}
}

func TestFeedFor(t *testing.T) {
	c := mustParse(t, edited(t, "files: a.dat", `files: [a.dat, "*_20260101.csv"]`))
	for name, want := range map[string]string{"a.DAT.gz": "routes", "b.dat": "fits no feed's pattern (products_{date}.csv,", "products_20260101.csv": "products and routes"} {
		f, err := c.FeedFor(name)
		if err == nil && f.Name != want || err != nil && !strings.Contains(err.Error(), want) {
			t.Errorf("%s gives %v; expected %s", name, err, want)
		}
	}
}
