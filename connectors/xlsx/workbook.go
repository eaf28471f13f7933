package xlsx

import (
	"archive/zip"
	"bytes"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"path"
	"strings"

	"golang.org/x/text/encoding/unicode"

	"github.com/nayose-mdm/nayose/connectors/unwrap"
)

// maxSettings bounds the parts that list sheets and styles.
const maxSettings = 64 << 20

// A workbook is what all the sheets share.
type workbook struct {
	// parts has the archive's members by lower-case name.
	parts    map[string]*zip.File
	tabs     []*tab
	strings  sharedStrings
	styles   []numberFormat
	date1904 bool
}

// A tab is a sheet of cells as the workbook lists it.
type tab struct {
	name, part string
	hidden     bool
	// merges is nil until the sheet has been searched for them.
	merges []merge
}

func openWorkbook(in io.Reader) (*workbook, error) {
	data, err := io.ReadAll(io.LimitReader(in, MaxFile+1))
	if err != nil {
		return nil, err
	}
	if err := checkIsWorkbook(data); err != nil {
		return nil, err
	}
	archive, err := zip.NewReader(bytes.NewReader(data), int64(len(data)))
	if err != nil {
		return nil, damaged(err)
	}
	b := &workbook{parts: map[string]*zip.File{}}
	var unpacked uint64
	for _, part := range archive.File {
		// archive/zip fails a part that is longer than it claims.
		unpacked += min(part.UncompressedSize64, unwrap.MaxSize+1)
		if err := unwrap.CheckSize(uint64(len(data)), unpacked); err != nil {
			return nil, err
		}
		b.parts[strings.ToLower(strings.ReplaceAll(part.Name, `\`, "/"))] = part
	}
	return b, b.readIndex()
}

func checkIsWorkbook(data []byte) error {
	isCompound := bytes.HasPrefix(data, []byte("\xD0\xCF\x11\xE0"))
	encrypted, _ := unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM).NewEncoder().Bytes([]byte("EncryptedPackage"))
	switch {
	case len(data) == 0:
		return errors.New("it is empty; have it sent again")
	case len(data) > MaxFile:
		return fmt.Errorf("the workbook is larger than the limit of %d MiB; save the sheet as CSV", MaxFile>>20)
	case isCompound && bytes.Contains(data, encrypted):
		return errors.New("the workbook is encrypted; save a copy without its password or sensitivity label")
	case isCompound:
		return errors.New("it is an Excel 97-2003 workbook (.xls); save it as .xlsx or CSV")
	case !bytes.HasPrefix(data, []byte("PK")):
		return fmt.Errorf("it is no .xlsx workbook, whatever its name: it begins %.16q; open it in Excel and save it as .xlsx", data)
	}
	return nil
}

func damaged(cause error) error {
	return errors.New("the workbook is cut off or damaged (" + cause.Error() + "); have it saved and sent again")
}

func (b *workbook) readIndex() error {
	notExcel := errors.New("it is another kind of archive or document, such as .ods or .xlsb; save it as .xlsx or CSV")
	if b.parts["_rels/.rels"] == nil {
		return notExcel
	}
	root, err := b.links("")
	if err != nil {
		return err
	}
	main := root.ofKind("officeDocument")
	if path.Ext(main) != ".xml" {
		return notExcel
	}
	var index struct {
		Properties struct {
			Date1904 bool `xml:"date1904,attr"`
		} `xml:"workbookPr"`
		Sheets []struct {
			Name  string `xml:"name,attr"`
			State string `xml:"state,attr"`
			Link  string `xml:"id,attr"`
		} `xml:"sheets>sheet"`
	}
	if err := b.unmarshal(main, &index); err != nil {
		return err
	}
	if len(index.Sheets) == 0 {
		return notExcel
	}
	if len(index.Sheets) > MaxSheets {
		return fmt.Errorf("the workbook has more than the limit of %d sheets; copy the sheet into a workbook of its own", MaxSheets)
	}
	b.date1904 = index.Properties.Date1904
	links, err := b.links(main)
	if err != nil {
		return err
	}
	taken := map[string]bool{}
	for _, sheet := range index.Sheets {
		for _, link := range links {
			if link.ID != sheet.Link || path.Base(link.Type) != "worksheet" {
				continue
			}
			if taken[link.Target] {
				return damaged(fmt.Errorf("two sheets are both %s", link.Target))
			}
			taken[link.Target] = true
			b.tabs = append(b.tabs, &tab{name: sheet.Name, part: link.Target, hidden: sheet.State != "" && sheet.State != "visible"})
		}
	}
	if part := links.ofKind("styles"); part != "" {
		if err := b.readStyles(part); err != nil {
			return err
		}
	}
	// Some writers link to shared text that they leave out, having none. A cell that needs it fails by itself.
	if part := links.ofKind("sharedStrings"); b.parts[part] != nil {
		return b.readStrings(part)
	}
	return nil
}

type links []struct {
	ID     string `xml:"Id,attr"`
	Type   string `xml:"Type,attr"`
	Target string `xml:"Target,attr"`
}

// links returns the relationships of a part, each Target being a key of b.parts.
func (b *workbook) links(part string) (links, error) {
	folder, name := path.Split(part)
	var file struct {
		Links links `xml:"Relationship"`
	}
	err := b.unmarshal(folder+"_rels/"+name+".rels", &file)
	for i, link := range file.Links {
		target, absolute := strings.CutPrefix(link.Target, "/")
		if !absolute {
			target = path.Join(folder, target)
		}
		file.Links[i].Target = strings.ToLower(target)
	}
	return file.Links, err
}

func (l links) ofKind(kind string) string {
	for _, link := range l {
		if path.Base(link.Type) == kind {
			return link.Target
		}
	}
	return ""
}

// open returns a part's bytes. They lie in memory, so the reader needs no closing.
func (b *workbook) open(name string, limit uint64) (io.Reader, error) {
	part := b.parts[name]
	if part == nil {
		return nil, damaged(fmt.Errorf("%s is missing", name))
	}
	if part.UncompressedSize64 > limit {
		return nil, fmt.Errorf("the workbook's %s unpacks to more than the limit of %d MiB; save the sheet as CSV", name, limit>>20)
	}
	in, err := part.Open()
	if err != nil {
		return nil, damaged(err)
	}
	return in, nil
}

func (b *workbook) unmarshal(name string, into any) error {
	in, err := b.open(name, maxSettings)
	if err != nil {
		return err
	}
	data, err := io.ReadAll(in)
	if err == nil {
		err = xml.Unmarshal(data, into)
	}
	if err != nil {
		return damaged(fmt.Errorf("%s: %w", name, err))
	}
	return nil
}
