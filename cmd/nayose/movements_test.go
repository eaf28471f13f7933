package main

import (
	"archive/zip"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"path/filepath"
	"strings"
	"testing"

	"github.com/parquet-go/parquet-go"
)

const movementsConfiguration = `
time_zone: UTC
sources: {a: "", b: ""}
entities:
  route: {attributes: {bottler: {type: text, dated: true}}, scope: {bottler: bottler}}
  product: {attributes: {name: {type: text}, units_per_case: {type: number, scale: 0}}}
  machine:
    attributes: {maker: {type: text}, phone: {type: text, tags: [personal]}, route: {type: reference, to: route}}
    scope: {follows: route}
movements:
  stock:
    kinds: {sale: {}}
    attributes:
      machine: {type: reference, to: machine}
      product: {type: reference, to: product}
      route: {type: reference, to: route}
      quantity: {type: number}
      in_cases: {type: flag}
      amount: {type: money, tags: [finance]}
      note: {type: text}
feeds:
  routes: {source: a, entity: route, files: routes.csv, format: &csv {delimited: {}}, key: id, dated_from: from, map: {bottler: bottler}}
  products: {source: a, entity: product, files: products.csv, format: *csv, key: id, map: {name: name, units_per_case: size}}
  machines: {source: a, entity: machine, files: machines.csv, format: *csv, key: id, valid_from: from, map: {maker: maker, phone: phone, route: route}}
  lines: {source: a, movement: stock, files: lines.csv, format: *csv, key: id, date: date, kind: {value: sale},
    map: {machine: machine, product: product, route: route, quantity: quantity, in_cases: cases, amount: amount, note: note}}
  pushed: {source: b, movement: stock, files: "*.txt", format: *csv, key: id, date: {value: 2026-03-09}, kind: {value: sale}, map: {amount: amount}}
policies:
  - {name: all, subject: {role: [admin]}, allow: [read, report, load, audit]}
  - {name: staff, subject: {role: [staff]}, allow: [read, report], sources: [a], except_tags: [personal, finance], narrow_by: [bottler]}
  - {name: own money, subject: {role: [cashier]}, allow: [report], narrow_by: [bottler]}
  - {name: others' lines, subject: {role: [cashier]}, allow: [report], except_tags: [finance]}
`

// Route 1 changes hands on the 2nd, when machine 7's key is also given to another machine.
var movementsFiles = map[string]string{
	"routes.csv":   "id,from,bottler\n1,2026-01-01,east\n1,2026-03-02,north\n2,2026-01-01,east\n",
	"products.csv": "id,name,size\n1,Tea,24\n2,Coffee,\n",
	"machines.csv": "id,from,maker,phone,route\n7,2026-01-01,Old,03,1\n7,2026-03-02,New,04,2\n",
	"lines.csv": "id,date,machine,product,route,quantity,cases,amount,note\n" +
		"1,2026-03-01,007,1,1,2,true,0.1,=1+1\n2,2026-03-02,7,1,01,1,false,0.2,\n3,2026-03-02,7,2,,3,true,9999999999999999.99,\n" +
		"4,2026-03-02,7,1,99,5,false,1,\n5,2026-03-02,08,9,,7,false,,\n",
}

func newMovementsHub(t *testing.T) *testHub {
	h, folder := newHub(t, ""), t.TempDir()
	h.env = append(h.env, "NAYOSE_CONFIG="+putFile(t, filepath.Join(t.TempDir(), "nayose.yaml"), []byte(movementsConfiguration)))
	for name, text := range movementsFiles {
		putFile(t, filepath.Join(folder, name), []byte(text))
	}
	h.run("load", folder)
	return h
}

type movementsAnswer struct {
	Rows [][]string
	More bool
	Next string
}

func askMovements(s *testServer, token, query string) (answer movementsAnswer) {
	s.Helper()
	if err := json.Unmarshal([]byte(s.expect(http.StatusOK, "GET", "/api/v1/movements/stock/"+query, token, "").body), &answer); err != nil {
		s.Fatal(err)
	}
	return answer
}

func TestMovementsAreSummedByGoldenDimensionsUnderTheSubjectsView(t *testing.T) {
	h := newMovementsHub(t)
	admin, east := h.token("admin", "role=admin"), h.token("east", "role=staff", "bottler=east")
	cashier := h.token("cashier", "role=cashier", "bottler=north")
	s := h.serve()
	for _, c := range []struct{ token, query, want string }{
		{admin, "measures=count,amount,quantity,units,unconverted", "[[5 10000000000000001.29 18 61 1]]"},
		{admin, "by=bottler", "[[ 1] [east 3] [north 1]]"},
		{admin, "by=day,machine.maker&order=-count&limit=2", "[[2026-03-02 New 3] [2026-03-01 Old 1]]"},
		{admin, "by=month,week,product.name&measures=units", "[[2026-03 2026-02-23 Tea 48] [2026-03 2026-03-02  7] [2026-03 2026-03-02 Coffee ] [2026-03 2026-03-02 Tea 6]]"},
		{admin, "by=route", "[[ 1] [a:99 1] [route-1 2] [route-2 1]]"},
		{admin, "by=machine&where=machine=a:008", "[[a:8 1]]"},
		{admin, "by=machine&where=machine=machine-5&where=machine=a:8&where=product!=product-4", "[[a:8 1] [machine-5 1]]"},
		{admin, "where=machine=a:7&where=product=a:1", "[[2]]"},
		{admin, "where=machine=machine-99", "[[0]]"},
		{admin, "where=route=a:1&where=route=route-2&where=quantity>=2", "[[2]]"},
		{admin, "where=amount=&period=2026-03", "[[1]]"},
		{admin, "where=amount!=0.10&where=product.units_per_case<=24&to=2026-03-02", "[[2]]"},
		{admin, "where=note=x'y&by=kind", "[]"},
		{admin, "period=2026-04&measures=count,amount", "[[0 ]]"},
		{east, "by=bottler&measures=count,units", "[[east 3 53]]"},
		{cashier, "measures=count,amount", "[[5 0.2]]"},
		{cashier, "where=amount>=1", "[[0]]"},
	} {
		if got := fmt.Sprint(askMovements(s, c.token, "sums?"+c.query).Rows); got != c.want {
			t.Errorf("%s: got %s, want %s", c.query, got, c.want)
		}
	}
	for _, hidden := range []string{"sums?measures=amount", "sums?where=amount>=1", "sums?by=machine.phone", "lines?fields=amount"} {
		s.expect(http.StatusForbidden, "GET", "/api/v1/movements/stock/"+hidden, east, "")
	}
	for _, wrong := range []string{"sums?by=colour", "sums?measures=note", "sums?order=day", "sums?where=kind", "sums?where=kind=sold", "lines?after=x"} {
		s.expect(http.StatusUnprocessableEntity, "GET", "/api/v1/movements/stock/"+wrong, admin, "")
	}

	var paged []string
	for page := (movementsAnswer{More: true}); page.More; {
		page = askMovements(s, admin, "lines?fields=line_id&limit=2&after="+page.Next)
		paged = append(paged, fmt.Sprint(page.Rows))
	}
	if got := strings.Join(paged, ""); got != "[[1] [2]][[3] [4]][[5]]" {
		t.Errorf("the pages are %s", got)
	}
	if got := fmt.Sprint(askMovements(s, admin, "lines?fields=line_id,bottler&where=machine=machine-5&where=machine=a:08").Rows); got != "[[1 east] [5 ]]" {
		t.Errorf("two machines' lines are %s", got)
	}
	query := `{"query": "{ movementSums(movement: \"stock\", by: [\"day\"], where: [{field: \"route\", isNot: [\"\"]}]) { rows } }"}`
	if got := s.expect(http.StatusOK, "POST", "/graphql", east, query).body; !strings.Contains(got, `[["2026-03-01","1"],["2026-03-02","2"]]`) {
		t.Errorf("GraphQL gives %s", got)
	}

	download := s.expect(http.StatusOK, "GET", "/api/v1/exports/movements/stock?rows=2", east, "").body
	archive, err := zip.NewReader(strings.NewReader(download), int64(len(download)))
	if err != nil || len(archive.File) != 2 {
		t.Fatalf("the archive is %v: %v", archive, err)
	}
	part, _ := archive.Open("stock-00001.csv")
	if text, _ := io.ReadAll(part); !strings.Contains(string(text), ",east,,machine-5,product-3,route-1,2,true,'=1+1,48,007,") || strings.Contains(string(text), "amount") {
		t.Errorf("the first part is\n%s", text)
	}
	if log := h.run("audit", "list"); !strings.Contains(log, "movements of stock.csv") {
		t.Errorf("the audit log lacks the export:\n%s", log)
	}
	out := filepath.Join(t.TempDir(), "out")
	h.run("movements", "export", "stock", "--rows", "4", "--out", out)
	last, err := parquet.ReadFile[struct {
		Machine string `parquet:"machine,optional"`
	}](filepath.Join(out, "stock-00002.parquet"))
	if err != nil || fmt.Sprint(last) != "[{a:8}]" {
		t.Errorf("the last part has %v: %v", last, err)
	}
}

func TestAServingHubCompactsPushedLines(t *testing.T) {
	h := newMovementsHub(t)
	admin := h.token("admin", "role=admin")
	s := h.serve()
	const pushes, ids = 40, 30
	for i := range pushes {
		reply, err := tryRequest("POST", fmt.Sprintf("%s/api/v1/feeds/pushed/loads?name=%d.txt", s.url, i), admin, fmt.Sprintf("id,amount\n%d,%d\n", i*7%ids, i), "Content-Type", "text/csv")
		if err != nil || reply.status >= 300 {
			t.Fatal(reply, err)
		}
	}
	// The last thirty stand.
	const sum, want = "sums?where=source=b&measures=count,amount", "[[30 735]]"
	waitUntil(t, "the pushes are applied", func() bool { return fmt.Sprint(askMovements(s, admin, sum).Rows) == want })
	waitUntil(t, "parts are compacted", func() bool {
		compacted, _ := filepath.Glob(filepath.Join(h.data, "ledger/feed=pushed/*/*/0-*"))
		return compacted != nil
	})
	h.run("movements", "tidy", "--keep", "0s")
	if got := fmt.Sprint(askMovements(s, admin, sum).Rows); got != want {
		t.Errorf("compacted, they give %s", got)
	}
	h.run("verify")
}
