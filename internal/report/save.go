package report

import (
	"archive/zip"
	"io"
	"strconv"

	"github.com/klauspost/compress/flate"
	"github.com/xuri/excelize/v2"
)

func save(w io.Writer, file *excelize.File, sheets []sheet, styles *styles) error {
	for _, s := range sheets {
		stream, err := file.NewStreamWriter(s.name)
		if err != nil {
			return err
		}
		n, cells, values := 0, make([]excelize.Cell, len(s.widths)), make([]any, len(s.widths))
		for row := range s.rows {
			n++
			for i, c := range row.cells {
				cells[i], values[i] = excelize.Cell{StyleID: styles[c.look][c.format]}, &cells[i]
				if c.value == "" {
					continue
				}
				if c.format.isText() {
					cells[i].Value = c.value
				} else if whole, err := strconv.ParseInt(c.value, 10, 64); err == nil {
					cells[i].Value = whole
				} else if cells[i].Value, err = strconv.ParseFloat(c.value, 64); err != nil {
					return err
				}
			}
			if err := stream.SetRow("A"+strconv.Itoa(n), values[:len(row.cells)], excelize.RowOpts{Height: float64(row.height)}); err != nil {
				return err
			}
		}
		for _, n := range s.banners {
			if err := stream.MergeCell("A"+strconv.Itoa(n), columnName(len(s.widths))+strconv.Itoa(n)); err != nil {
				return err
			}
		}
		if err := stream.Flush(); err != nil {
			return err
		}
	}
	file.SetZipWriter(func(w io.Writer) excelize.ZipWriter {
		archive := zip.NewWriter(w)
		archive.RegisterCompressor(zip.Deflate, func(w io.Writer) (io.WriteCloser, error) { return flate.NewWriter(w, 2) })
		return archive
	})
	return file.Write(w)
}
