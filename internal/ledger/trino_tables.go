package ledger

import (
	"crypto/sha256"
	"database/sql"
	"errors"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/parquet-go/parquet-go/deprecated"
	"github.com/parquet-go/parquet-go/format"
	"golang.org/x/sync/errgroup"
)

// A hiveTable is the files that have certain columns in one area of the bucket, such as a feed's. Its name follows from
// both, so a feed whose columns change gets a new table, and no table is ever altered. Each folder is a partition.
type hiveTable struct {
	name, location, columns string
}

// folderColumn is that of the partitions. No attribute's name starts as it does.
const folderColumn = "_folder"

var notInName = regexp.MustCompile(`[^a-z0-9]+`)

func (s *trinoSession) tableOf(key string) (hiveTable, error) {
	footer, err := readFooter(s.local.blobs, key)
	if err != nil {
		return hiveTable{}, err
	}
	var columns []string
	for _, e := range footer.Schema[1:] {
		sqlType := trinoType(e)
		if sqlType == "" {
			return hiveTable{}, fmt.Errorf("%s has the column %s, whose type the ledger does not write", key, e.Name)
		}
		columns = append(columns, Column(e.Name)+" "+sqlType)
	}
	area := path.Join(strings.Split(key, "/")[:2]...)
	t := hiveTable{location: s.local.blobs.Path(area), columns: strings.Join(columns, ", ")}
	t.name = fmt.Sprintf("%.80s_%.8x", notInName.ReplaceAllString(area, "_"), sha256.Sum256([]byte(t.location+"\n"+t.columns)))
	return t, nil
}

func trinoType(e format.SchemaElement) string {
	switch converted, has := e.ConvertedType.Get(); {
	case has && converted == deprecated.Decimal:
		return fmt.Sprintf("DECIMAL(%d, %d)", e.Precision.V, e.Scale.V)
	case has && converted == deprecated.Date:
		return "DATE"
	}
	return map[format.Type]string{format.ByteArray: "VARCHAR", format.Int64: "BIGINT", format.Int32: "INTEGER", format.Boolean: "BOOLEAN"}[e.Type.V]
}

// partitionOf returns a folder's value of folderColumn, which no metastore need escape.
func partitionOf(folder string) string { return fmt.Sprintf("%.8x", sha256.Sum256([]byte(folder))) }

func foldersOf(keys []string) (folders []string) {
	for _, key := range keys {
		folders = append(folders, path.Dir(key))
	}
	slices.Sort(folders)
	return slices.Compact(folders)
}

// only returns what follows FROM to read some of a table's files. Its folders also hold files that no manifest names.
func (s *trinoSession) only(t hiveTable, keys []string) string {
	var partitions, paths []string
	for _, folder := range foldersOf(keys) {
		partitions = append(partitions, Literal(partitionOf(folder)))
	}
	for _, key := range keys {
		paths = append(paths, Literal(s.local.blobs.Path(key)))
	}
	return fmt.Sprintf(`%s WHERE %s IN (%s) AND "$path" IN (%s)`, t.name, folderColumn, strings.Join(partitions, ", "), strings.Join(paths, ", "))
}

// files returns a relation over blobs, with the file_index that DuckDB has.
func (s *trinoSession) files(keys []string) (string, error) {
	known := strings.Join(keys, "\n")
	if relation, found := s.relations[known]; found {
		return relation, nil
	}
	t, err := s.tableOf(keys[0])
	if err == nil {
		err = s.show(t, keys)
	}
	if err != nil {
		return "", err
	}
	// A key's folder is left out, since Trino limits the length of a query and a part's name is unique.
	indexes := map[string]int{}
	for i, key := range keys {
		indexes[path.Base(key)] = i
	}
	s.relations[known] = fmt.Sprintf(`(SELECT *, %s[element_at(split("$path", '/'), -1)] AS file_index FROM %s)`,
		fromJSON(indexes, "MAP(VARCHAR, BIGINT)"), s.only(t, keys))
	return s.relations[known], nil
}

// show sees to it that Trino finds each of some files. It would pass over one in silence, and give a sum that is too small.
func (s *trinoSession) show(t hiveTable, keys []string) error {
	unseen, err := s.unseen(t, keys)
	if name := refusal(err); name == "TABLE_NOT_FOUND" || name == "SCHEMA_NOT_FOUND" {
		// Of two replicas that make it at once, one may fail to.
		createErr := s.create(s.ctx, fmt.Sprintf("CREATE TABLE IF NOT EXISTS %s (%s, %s VARCHAR) WITH (format = 'PARQUET', external_location = %s, partitioned_by = ARRAY[%s])",
			t.name, t.columns, folderColumn, Literal(t.location), Literal(folderColumn)))
		if unseen, err = s.unseen(t, keys); err != nil {
			err = errors.Join(createErr, err)
		}
	}
	if len(unseen) == 0 || err != nil {
		return err
	}
	registerErr := s.register(t, foldersOf(unseen))
	if unseen, err = s.unseen(t, unseen); len(unseen) == 0 || err != nil {
		return err
	}
	return errors.Join(fmt.Errorf("%s is there, but Trino does not find it; its catalog must reach the same bucket, and cache no listing of it",
		s.local.blobs.Path(unseen[0])), registerErr)
}

// unseen returns the files that have rows, of which Trino finds none. It fails if one is not in the bucket.
func (s *trinoSession) unseen(t hiveTable, keys []string) (unseen []string, err error) {
	seen := map[string]bool{}
	err = s.ask(s.ctx, `SELECT DISTINCT "$path" FROM `+s.only(t, keys), func(rows *sql.Rows) error {
		var path string
		err := rows.Scan(&path)
		seen[path] = true
		return err
	})
	if err != nil {
		return nil, err
	}
	unseen = slices.DeleteFunc(slices.Clone(keys), func(key string) bool { return seen[s.local.blobs.Path(key)] })
	var reading errgroup.Group
	reading.SetLimit(atOnce)
	for i, key := range unseen {
		reading.Go(func() error {
			footer, err := readFooter(s.local.blobs, key)
			if err == nil && footer.NumRows == 0 {
				unseen[i] = ""
			}
			return err
		})
	}
	err = reading.Wait()
	return slices.DeleteFunc(unseen, func(key string) bool { return key == "" }), err
}

// register adds folders to a table. It fails for one that another session has just added, and still adds the rest.
func (s *trinoSession) register(t hiveTable, folders []string) error {
	var registering errgroup.Group
	registering.SetLimit(atOnce)
	for _, folder := range folders {
		registering.Go(func() error {
			return s.run(s.ctx, fmt.Sprintf("CALL system.register_partition(%s, %s, ARRAY[%s], ARRAY[%s], %s)",
				Literal(s.schema), Literal(t.name), Literal(folderColumn), Literal(partitionOf(folder)), Literal(s.local.blobs.Path(folder))))
		})
	}
	return registering.Wait()
}
