package report

import (
	"archive/zip"
	"bytes"
	"cmp"
	"fmt"
	"io"
	"io/fs"
	"slices"

	"github.com/klauspost/compress/flate"
	"github.com/xuri/excelize/v2"
	"golang.org/x/sync/errgroup"

	"github.com/nayose-mdm/nayose/domain/model"
)

// write writes a workbook of some sheets, each with its title and revision at the foot.
func (p paper) write(w io.Writer, title string, revision model.Revision, sheets []sheet) error {
	file := excelize.NewFile()
	defer file.Close()
	styles, err := newStyles(file, p.Language, p.decimals)
	if err != nil {
		return err
	}
	err = cmp.Or(
		file.SetDefaultFont(English.font()), file.SetSheetName(file.GetSheetName(0), sheets[0].name),
		file.SetDocProps(&excelize.DocProperties{Title: title, Creator: "Nayose", Language: string(p.Language)}),
	)
	footer := fmt.Sprintf(p.say("&L&8%s  |  Revision %d&R&8&A  |  Page &P of &N", "&L&8%s　リビジョン %d&R&8&A　&P / &N ページ"), title, revision)
	for _, sheet := range sheets {
		err = cmp.Or(err, sheet.setUp(file, footer))
	}
	if err != nil {
		return fmt.Errorf("writing the workbook: %w", err)
	}
	return save(w, file, sheets, styles)
}

// save writes the file, whose sheets are set up but empty, with their rows streamed into it.
//
// The rows do not go through excelize's stream writer. That takes a number with a fraction only as a float, spills to
// temporary files, holds the whole workbook in memory, and alone needs 13 s for 500,000 lines.
func save(w io.Writer, file *excelize.File, sheets []sheet, styles *styles) error {
	empty, err := partsOf(file)
	if err != nil {
		return err
	}
	parts := map[string]sheet{}
	for i, s := range sheets {
		parts[sheetPart(i+1)] = s
	}
	full := newArchive(w)
	for _, part := range empty.File {
		if s, ok := parts[part.Name]; ok {
			err = fill(full, empty, part.Name, s, styles)
		} else {
			err = full.Copy(part)
		}
		if err != nil {
			return err
		}
	}
	return full.Close()
}

func partsOf(file *excelize.File) (*zip.Reader, error) {
	buffer, err := file.WriteToBuffer()
	if err != nil {
		return nil, err
	}
	return zip.NewReader(bytes.NewReader(buffer.Bytes()), int64(buffer.Len()))
}

// sheetPart names the part that holds a sheet, counted from one.
func sheetPart(n int) string { return fmt.Sprintf("xl/worksheets/sheet%d.xml", n) }

func newArchive(w io.Writer) *zip.Writer {
	archive := zip.NewWriter(w)
	archive.RegisterCompressor(zip.Deflate, func(w io.Writer) (io.WriteCloser, error) { return flate.NewWriter(w, flate.BestSpeed) })
	return archive
}

// fill copies the part that holds a sheet, with its rows, which are made while earlier ones are compressed.
func fill(full *zip.Writer, empty *zip.Reader, part string, s sheet, styles *styles) error {
	const opening, closing = "<sheetData>", "</sheetData>"
	frame, err := fs.ReadFile(empty, part)
	if err != nil {
		return err
	}
	before, _, opened := bytes.Cut(frame, []byte(opening))
	_, after, closed := bytes.Cut(frame, []byte(closing))
	if !opened || !closed {
		return fmt.Errorf("%s has no place for the rows of sheet %s", part, s.name)
	}
	w, err := full.Create(part)
	if err != nil {
		return err
	}
	const chunkSize = 256 << 10
	var compressing errgroup.Group
	chunk, spare, n := slices.Concat(before, []byte(opening)), []byte(nil), 0
	for row := range s.rows {
		n++
		if chunk = appendRow(chunk, n, row, styles); len(chunk) < chunkSize {
			continue
		}
		if err := compressing.Wait(); err != nil {
			return err
		}
		ready := chunk
		chunk, spare = spare[:0], ready
		compressing.Go(func() error {
			_, err := w.Write(ready)
			return err
		})
	}
	if err := compressing.Wait(); err != nil {
		return err
	}
	if _, err := w.Write(chunk); err != nil {
		return err
	}
	if err := writeRuns(w, s, n, styles); err != nil {
		return err
	}
	_, err = w.Write(slices.Concat([]byte(closing), after))
	return err
}

// writeRuns makes the next few of a sheet's runs side by side while it writes one. They follow the row numbered last.
func writeRuns(w io.Writer, s sheet, last int, styles *styles) error {
	const ahead = 8
	var made [ahead]chan []byte
	start := func(i int, xml []byte) {
		if i >= len(s.runs) {
			return
		}
		done, n := make(chan []byte, 1), last
		made[i%ahead], last = done, last+s.runs[i].length
		go func() {
			for row := range s.runs[i].rows {
				n++
				xml = appendRow(xml, n, row, styles)
			}
			done <- xml
		}()
	}
	for i := range ahead {
		start(i, nil)
	}
	for i, r := range s.runs {
		xml := <-made[i%ahead]
		if _, err := w.Write(xml); err != nil {
			return err
		}
		if start(i+ahead, xml[:0]); s.written != nil {
			s.written(r.length)
		}
	}
	return nil
}
