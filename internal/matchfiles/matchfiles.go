// Package matchfiles clusters the rows of plain files, with no hub and no configuration.
package matchfiles

import (
	"cmp"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"runtime"
	"slices"
	"strconv"

	"golang.org/x/sync/errgroup"

	"github.com/nayose-mdm/nayose/domain/match"
	"github.com/nayose-mdm/nayose/domain/model"
)

// Options say what is known of the files.
type Options struct {
	// UniqueSources says that no file holds one thing twice.
	UniqueSources bool
	// Encoding is the files' code page, if it is not UTF-8.
	Encoding string
}

// A Result is the cluster of every row.
type Result struct {
	// Keys name the rows, with the files in the order of their sources.
	Keys []model.Reference
	// Result names rows by their positions in Keys.
	match.Result
}

// Match reads files whose first column is an ID, learns how their rows match, and clusters them.
func Match(paths []string, options Options) (*Result, error) {
	files, err := readAll(paths, options.Encoding)
	if err != nil {
		return nil, err
	}
	rows, attributes := newRows(files)
	// Few rows can afford larger blocks, which find the things that have hundreds of rows.
	spec := match.Spec{BlockLimit: min(max(1_000_000/max(rows.Len(), 1), 100), 500)}
	if options.UniqueSources {
		if len(files) == 1 {
			return nil, errors.New("with unique sources, one file's rows can match nothing; give a second file, or leave out --unique-sources")
		}
		for _, f := range files {
			spec.OnePerSource = append(spec.OnePerSource, f.source)
		}
	}
	if spec.Scored, err = match.TrainOn(spec, attributes, rows, nil); err != nil && !errors.Is(err, match.ErrNothingToLearn) {
		return nil, err
	}
	matcher, err := match.Compile(spec, attributes, spec.OnePerSource)
	if err != nil {
		return nil, err
	}
	rows.lastReading = true
	records := matcher.PrepareAll(rows)
	result := &Result{Result: matcher.Cluster(records, nil, nil), Keys: make([]model.Reference, len(records))}
	for i, r := range records {
		result.Keys[i] = model.Reference{Source: r.Key.Source, Key: firstCell(r.Key.Key)}
	}
	return result, nil
}

// readAll returns the files in the order of their sources.
func readAll(paths []string, encoding string) ([]*file, error) {
	paths = slices.SortedFunc(slices.Values(paths), func(a, b string) int { return cmp.Compare(sourceOf(a), sourceOf(b)) })
	for i := 1; i < len(paths); i++ {
		if source := sourceOf(paths[i]); source == sourceOf(paths[i-1]) {
			return nil, fmt.Errorf("%s and %s would both be the source %q; give each file once, under a name of its own", paths[i-1], paths[i], source)
		}
	}
	files, failures := make([]*file, len(paths)), make([]error, len(paths))
	var readers errgroup.Group
	readers.SetLimit(2 * runtime.GOMAXPROCS(0))
	for i, path := range paths {
		readers.Go(func() error {
			files[i], failures[i] = readFile(path, encoding)
			return failures[i]
		})
	}
	if readers.Wait() != nil {
		return nil, errors.Join(failures...)
	}
	return files, nil
}

// Write writes source,id,cluster for every row. Clusters are numbered from 1 in the order of their first rows.
func (r *Result) Write(out io.Writer) error {
	numbers := make([]int, len(r.Keys))
	for i, members := range r.Clusters {
		for _, member := range members {
			numbers[member] = i + 1
		}
	}
	w := csv.NewWriter(out)
	// The writer keeps its first error for Error.
	_ = w.Write([]string{"source", "id", "cluster"})
	for i, key := range r.Keys {
		_ = w.Write([]string{key.Source, key.Key, strconv.Itoa(numbers[i])})
	}
	w.Flush()
	return w.Error()
}
