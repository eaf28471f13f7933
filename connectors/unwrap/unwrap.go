// Package unwrap takes a delivery out of its gzip or zip wrapping.
package unwrap

import (
	"archive/zip"
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/klauspost/compress/gzip"
)

const (
	// MaxSize is the most bytes that an archive may unpack to.
	MaxSize = 256 << 30
	// MaxRatio is how many times larger than its archive a file may be, once it is past the first 16 MiB.
	MaxRatio = 500

	anyRatioUpTo = 16 << 20
)

var (
	gzipMagic = []byte("\x1F\x8B\x08")
	zipMagic  = []byte("PK\x03\x04")
	// emptyZipMagic begins an archive of no files.
	emptyZipMagic = []byte("PK\x05\x06")
)

// Name returns name less a final .gz or .zip, in any case.
func Name(name string) string {
	if HasExtension(name, ".gz", ".zip") {
		return strings.TrimSuffix(name, path.Ext(name))
	}
	return name
}

// HasExtension reports whether name ends, in any case, in one of the lower-case extensions.
func HasExtension(name string, extensions ...string) bool {
	return slices.Contains(extensions, strings.ToLower(path.Ext(name)))
}

// CheckSize refuses an unpacked size that is past MaxSize or MaxRatio.
func CheckSize(packed, unpacked uint64) error {
	switch {
	case unpacked > MaxSize:
		return fmt.Errorf("it unpacks to more than the limit of %d GiB; send it in parts", MaxSize>>30)
	case unpacked > anyRatioUpTo && unpacked/MaxRatio > packed:
		return fmt.Errorf("it unpacks to more than the limit of %d times its size; if it is a real delivery, send it unpacked", MaxRatio)
	}
	return nil
}

// Open returns the data in file, which has not been read from, and the name that the data goes by. The first bytes
// decide whether it is an archive, not the name. A workbook is no archive here, and nor is a pipe. A damaged archive
// fails at the latest in the last Read.
//
// Closing in closes file. After an error, file is still open.
func Open(file *os.File, name string) (in io.ReadCloser, innerName string, err error) {
	info, err := file.Stat()
	if err != nil {
		return nil, "", err
	}
	if !info.Mode().IsRegular() {
		return file, name, nil
	}
	data, innerName, err := Unpack(io.NewSectionReader(file, 0, info.Size()), name)
	if err != nil {
		return nil, "", err
	}
	return struct {
		io.Reader
		io.Closer
	}{data, file}, innerName, nil
}

// Unpack is Open for bytes that need not lie in a file. It writes nothing.
func Unpack(file *io.SectionReader, name string) (in io.Reader, innerName string, err error) {
	magic := make([]byte, len(zipMagic))
	if _, err := file.ReadAt(magic, 0); err != nil && !errors.Is(err, io.EOF) {
		return nil, "", err
	}

	var data io.Reader
	innerName = Name(name)
	switch {
	case bytes.HasPrefix(magic, gzipMagic):
		data, err = openGzip(file)
	case (bytes.Equal(magic, zipMagic) || bytes.Equal(magic, emptyZipMagic)) && !HasExtension(name, ".xlsx", ".xlsm"):
		data, innerName, err = openZip(file, file.Size(), innerName)
	case file.Size() < int64(len(magic)) && innerName != name:
		err = damaged(io.ErrUnexpectedEOF)
	}
	if err != nil {
		return nil, "", err
	}
	if data == nil {
		return file, innerName, nil
	}

	buffered := bufio.NewReader(data)
	start, err := buffered.Peek(512)
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, "", err
	}
	isTar := len(start) == 512 && bytes.HasPrefix(start[257:], []byte("ustar"))
	if isTar || bytes.HasPrefix(start, gzipMagic) || HasExtension(innerName, ".zip") {
		return nil, "", errors.New("it holds another archive; send the data file itself, or pack it once with gzip or zip")
	}
	return buffered, innerName, nil
}

func openGzip(file io.Reader) (io.Reader, error) {
	packed := &counter{in: file}
	data, err := gzip.NewReader(packed)
	if err != nil {
		return nil, damaged(err)
	}
	return &guard{unpacked: counter{in: data}, packed: &packed.count}, nil
}

// openZip returns no reader for an office document. Name stands in for a member's name that is not UTF-8.
func openZip(file io.ReaderAt, size int64, name string) (io.Reader, string, error) {
	archive, err := zip.NewReader(file, size)
	if err != nil {
		return nil, "", damaged(err)
	}
	var members []*zip.File
	for _, member := range archive.File {
		if member.Name == "[Content_Types].xml" || member.Name == "mimetype" {
			return nil, name, nil
		}
		if !isLitter(member) {
			members = append(members, member)
		}
	}
	if len(members) == 0 {
		return nil, "", errors.New("the zip archive holds no data file")
	}
	if len(members) > 1 {
		return nil, "", fmt.Errorf("the zip archive holds %d files (%q, %q); unpack it, or zip each file by itself",
			len(members), members[0].Name, members[1].Name)
	}
	member := members[0]
	if member.Flags&1 != 0 {
		return nil, "", errors.New("the zip archive has a password; unpack it, and send the file inside")
	}
	packed := min(member.CompressedSize64, uint64(size))
	if err := CheckSize(packed, member.UncompressedSize64); err != nil {
		return nil, "", err
	}
	data, err := member.Open()
	if errors.Is(err, zip.ErrAlgorithm) {
		return nil, "", fmt.Errorf("the zip archive uses compression method %d, not Deflate; pack it with gzip", member.Method)
	}
	if err != nil {
		return nil, "", damaged(err)
	}
	if inner := baseName(member); utf8.ValidString(inner) {
		name = inner
	} else if extension := strings.ToValidUTF8(path.Ext(inner), ""); !HasExtension(name, strings.ToLower(extension)) {
		name += extension
	}
	return &guard{unpacked: counter{in: data}, packed: &packed}, name, nil
}

// baseName takes a backslash for a folder's end only in UTF-8: in CP932 it can be half of a character.
func baseName(member *zip.File) string {
	if utf8.ValidString(member.Name) {
		return path.Base(strings.ReplaceAll(member.Name, `\`, "/"))
	}
	return path.Base(member.Name)
}

// isLitter reports whether a member is a folder, or something that macOS, Windows or Excel leaves beside a file.
func isLitter(member *zip.File) bool {
	base := strings.ToLower(baseName(member))
	return member.FileInfo().IsDir() || strings.HasPrefix(member.Name, "__MACOSX") ||
		strings.HasPrefix(base, ".") || strings.HasPrefix(base, "~$") || base == "thumbs.db" || base == "desktop.ini"
}

// damaged does not wrap err: a reader further on must not take it for the end of its own data.
func damaged(err error) error {
	return errors.New("the archive is cut off or damaged (" + err.Error() + "); have it sent again")
}

type counter struct {
	in    io.Reader
	count uint64
}

func (c *counter) Read(p []byte) (int, error) {
	n, err := c.in.Read(p)
	c.count += uint64(n)
	return n, err
}

// A guard holds unpacking to the limits. Its first error is final.
type guard struct {
	unpacked counter
	packed   *uint64
	err      error
}

func (g *guard) Read(p []byte) (n int, err error) {
	if g.err != nil {
		return 0, g.err
	}
	n, g.err = g.unpacked.Read(p)
	if g.err != nil && !errors.Is(g.err, io.EOF) {
		g.err = damaged(g.err)
	} else if err := CheckSize(*g.packed, g.unpacked.count); err != nil {
		g.err = err
	}
	return n, g.err
}
