package target

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/nayose-mdm/nayose/connectors"
)

// A File is a data file with its control file, if the target has those.
type File struct {
	Name                 string
	Content              []byte
	Records              int
	ControlName, Control string
}

// firstIDoc keeps the numbers of these IDocs apart from those of the hub's acknowledgements.
const firstIDoc = 1_000_000_000_000_001

// FileName returns the name of the target's file of a number.
func (t *Target) FileName(number int64, at time.Time) string {
	at = at.In(t.zone)
	return strings.NewReplacer("{date}", at.Format("20060102"), "{time}", at.Format("150405"), "{number}", fmt.Sprintf("%06d", number)).Replace(t.File)
}

// Files returns the draft's files, which follow so many of the target's files and so many records of any target.
func (d *Draft) Files(lastFile, lastRecord int64) (files []File, err error) {
	at := d.now.In(d.zone)
	for records := range slices.Chunk(d.Records, cmp.Or(d.Split, len(d.Records), 1)) {
		lastFile++
		file := File{Name: d.FileName(lastFile, at), Records: len(records)}
		if file.Content, err = d.writer.File(records, connectors.Stamp{Time: at, First: firstIDoc + lastRecord}); err != nil {
			return nil, err
		}
		if d.Control != nil {
			file.ControlName = strings.TrimSuffix(file.Name, path.Ext(file.Name)) + d.Control.Extension
			file.Control = d.Control.Text(len(records), at) + lineEnds[d.LineEnd]
		}
		files, lastRecord = append(files, file), lastRecord+int64(len(records))
	}
	return files, nil
}
