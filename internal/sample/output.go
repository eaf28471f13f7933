package sample

import (
	"bufio"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/nayose-mdm/nayose/connectors/codepage"
)

// folder remembers the first error of any of its files, so that the writers need not check each line.
type folder struct {
	dir           string
	ebcdic, cp932 *codepage.Page
	bytes         int64
	err           error
}

func newFolder(dir string) (*folder, error) {
	ebcdic, err := codepage.Lookup("IBM930")
	if err != nil {
		return nil, err
	}
	cp932, err := codepage.Lookup("CP932")
	if err != nil {
		return nil, err
	}
	return &folder{dir: dir, ebcdic: ebcdic, cp932: cp932}, nil
}

func (d *folder) note(err error) {
	if d.err == nil {
		d.err = err
	}
}

func (d *folder) encode(dst []byte, page *codepage.Page, text string) []byte {
	dst, err := page.AppendEncode(dst, text)
	d.note(err)
	return dst
}

// file is a buffered file of a folder. It counts the records that it is given.
type file struct {
	folder  *folder
	name    string
	disk    *os.File
	buffer  *bufio.Writer
	records int
}

func (d *folder) create(name string) *file {
	path := filepath.Join(d.dir, name)
	d.note(os.MkdirAll(filepath.Dir(path), 0o777))
	disk, err := os.Create(path)
	d.note(err)
	return &file{folder: d, name: name, disk: disk, buffer: bufio.NewWriterSize(disk, 64<<10)}
}

func (f *file) record(b []byte) {
	n, _ := f.buffer.Write(b) // The buffer keeps its error for close.
	f.folder.bytes += int64(n)
	f.records++
}

func (f *file) printf(format string, values ...any) {
	f.record(fmt.Appendf(f.buffer.AvailableBuffer(), format, values...))
}

// sheetRow writes a row as Japanese Excel saves it. No cell of a sample needs quotes.
func (f *file) sheetRow(cells ...string) {
	f.record(f.folder.encode(f.buffer.AvailableBuffer(), f.folder.cp932, strings.Join(cells, ",")+"\r\n"))
}

func (f *file) close() {
	f.folder.note(f.buffer.Flush())
	f.folder.note(f.disk.Close())
}

// closeWithControl closes a file and writes the control file beside it.
func (f *file) closeWithControl(extracted day) {
	f.close()
	control := f.folder.create(strings.TrimSuffix(f.name, filepath.Ext(f.name)) + ".ctrl")
	control.printf("%d|%s\n", f.records, extracted.compact())
	control.close()
}
