package ledger_test

import (
	"database/sql"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/nayose-mdm/nayose/domain/model"
	"github.com/nayose-mdm/nayose/internal/blob"
	"github.com/nayose-mdm/nayose/internal/config"
	"github.com/nayose-mdm/nayose/internal/ledger"
	"github.com/nayose-mdm/nayose/internal/store"
	"github.com/nayose-mdm/nayose/testenv/testdb"
)

// An opener returns an empty ledger.
type opener func() (*ledger.Ledger, blob.Folder)

// onEachEngine runs a test on DuckDB over a folder, on DuckDB over a bucket with no room in its cache, and on Trino.
func onEachEngine(t *testing.T, test func(*testing.T, opener)) {
	t.Parallel()
	for _, engine := range []string{"folder", "bucket", "trino"} {
		t.Run(engine, func(t *testing.T) {
			t.Parallel()
			test(t, func() (*ledger.Ledger, blob.Folder) {
				// The folder's name is a quote and a pattern to DuckDB.
				blobs := must(blob.Open(filepath.Join(testdb.Folder(t), "it's [a] day=*")))
				if engine != "folder" {
					blobs = must(blobs.InBucket(t.Context(), testdb.Bucket(t)+"&cache_mb=0"))
				}
				l := ledger.New(blobs)
				t.Cleanup(func() { _ = l.Close() })
				if l.CompareNothingLocally(); engine == "trino" {
					must(0, l.UseTrino(testdb.Trino(t)))
				}
				return l, blobs
			})
		})
	}
}

func texts(s *ledger.Session, query string) (all []string, err error) {
	err = s.Stream(query, func(rows *sql.Rows) error {
		all = append(all, "")
		return rows.Scan(&all[len(all)-1])
	})
	return all, err
}

func TestTablesAndKeysMeanTheSameOnEachEngine(t *testing.T) {
	onEachEngine(t, func(t *testing.T, open opener) {
		l, blobs := open()
		keys := []string{"", "0", "000", "007", "7", "0x7", "0 7", "07 ", "0-7", "-07", "0e1", "0.0", "０７", "0７", "00" + strings.Repeat("9", 30), "it's\x00?", "😀", "ｱ"}
		s := must(l.Session(t.Context()))
		table := must(s.Table("n BIGINT, written VARCHAR, first_day DATE", func(yield func([]any) bool) {
			for i, key := range keys {
				yield([]any{int64(i), key, []model.Date{model.FirstDate, model.LastDate}[i%2].In(time.UTC)})
			}
		}))
		kept := must(s.Keep("SELECT n, written, first_day, " + ledger.Canonical("written") + " AS canonical FROM " + table))
		var canonical []string
		for _, key := range keys {
			canonical = append(canonical, model.CanonicalKey(key))
		}
		none := must(s.Table("written VARCHAR", func(func([]any) bool) {}))
		for query, want := range map[string][]string{
			"SELECT canonical FROM " + kept + " ORDER BY n":                                          canonical,
			"SELECT written FROM " + kept + " ORDER BY written":                                      slices.Sorted(slices.Values(keys)),
			"SELECT n FROM " + kept + " WHERE written = " + ledger.Literal(keys[15]):                 {"15"},
			"SELECT DISTINCT CAST(first_day AS VARCHAR) FROM " + kept + " ORDER BY 1":                {model.FirstDate.String(), model.LastDate.String()},
			"SELECT count(DISTINCT " + ledger.Hash("written", "first_day") + ") FROM " + kept:        {fmt.Sprint(len(keys))},
			"SELECT count(*) FROM " + kept + " WHERE written IN (SELECT written FROM " + none + " )": {"0"},
		} {
			if got, err := texts(s, query); err != nil || !slices.Equal(got, want) {
				t.Errorf("%q gives %q, %v; want %q", query, got, err, want)
			}
		}
		s.Close()
		must(0, blobs.List(t.Context(), "ledger", func(e blob.Entry) error { return errors.New("the session left " + e.Key) }))
	})
}

func TestOnlyNamedPartsCountAndNoneIsPassedOver(t *testing.T) {
	onEachEngine(t, func(t *testing.T, open opener) {
		l, blobs := open()
		write := func(configuration, row string) store.Part {
			f := must(config.Parse("test.yaml", []byte(configuration), nil)).Feeds["f"]
			writer := ledger.NewWriter(blobs, f, 1)
			must(f.ReadMovements(strings.NewReader("id,date,kind,amount,note\n"+row+"\n"), nil, writer.Lane()))
			return must(writer.Finish())[0]
		}
		sum := func(column string, keys ...string) ([]string, error) {
			s := must(l.Session(t.Context()))
			defer s.Close()
			return texts(s, "SELECT CAST(sum("+column+") AS VARCHAR) FROM "+l.Files(keys...))
		}
		first, stray := write(configuration, "1,2026-03-01,sale,0.5,"), write(configuration, "2,2026-03-01,sale,20,")
		if got := must(sum("amount", first.Path)); got[0] != "0.50" {
			t.Errorf("beside a stray part the sum is %s", got)
		}
		// The feed's columns change, and it has a new day.
		changed := strings.Replace(configuration, "order: note", "unmapped: note", 1)
		if got := must(sum("CAST(unmapped AS BIGINT)", write(changed, "1,2026-03-01,sale,1,3").Path, write(changed, "3,2026-03-02,sale,1,4").Path)); got[0] != "7" {
			t.Errorf("a new column's sum is %s", got)
		}
		blobs.Remove(stray.Path)
		if got, err := sum("amount", first.Path, stray.Path); err == nil || blobs.Bucket() != "" && !errors.Is(err, fs.ErrNotExist) {
			t.Errorf("without one of its parts the sum is %s, %v", got, err)
		}
	})
}
