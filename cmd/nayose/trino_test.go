package main

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/nayose-mdm/nayose/testenv/testdb"
)

func TestTrinoAndDuckDBGiveEqualAnswers(t *testing.T) {
	t.Parallel()
	h, trino := newHub(t, ""), testdb.Trino(t)
	h.env = []string{"NAYOSE_BLOBS=" + testdb.Bucket(t)}
	sample := writePayments(t)
	h.run("load", filepath.Join(sample, "files"))
	h.run("reconcile", "run", "cashless", "--trino", trino)
	h.checkReconciled(sample)
	for name, command := range map[string]string{
		"sums by golden records": "movements sum stock --by bottler,week,product.name --measures count,units,sales_amount --where kind=sale --where quantity>=1 --order -units --format csv",
		"lines":                  "movements lines stock --fields day,month,load,row,line_id,kind,machine,product_key,quantity,sales_amount --limit 50 --format csv",
		"payments counted once":  "movements sum payment --by feed,day,kind --measures count,amount --format csv",
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			own := *h
			own.TB = t
			got, want := own.run(append(strings.Fields(command), "--trino", trino)...), own.run(strings.Fields(command)...)
			if got != want || strings.Count(want, "\n") < 4 {
				t.Errorf("Trino gives\n%s\nand DuckDB\n%s", got, want)
			}
		})
	}
}
