// Package places reads and writes files where another system keeps them: in a folder, on an SFTP server or in a bucket.
package places

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"time"

	"github.com/nayose-mdm/nayose/domain/model"
)

// Spec is a place for files. It has one of its three settings.
type Spec struct {
	// A folder of the hub's machine. A relative path starts at the hub's working directory.
	Folder string `yaml:"folder,omitempty"`
	// A folder of an SFTP server.
	SFTP *SFTP `yaml:"sftp,omitempty"`
	// A bucket, or a prefix in one.
	Bucket *Bucket `yaml:"bucket,omitempty"`
}

// A File is a regular file or a folder.
type File struct {
	Name     string
	Folder   bool
	Size     int64
	Modified time.Time
	// Version, where the place has one, changes with the content.
	Version string
}

// A Place holds files under names with forward slashes, which start at the place and cannot leave it. One goroutine uses
// it at a time. A file that is not there gives fs.ErrNotExist; after any other failure, open the place again.
type Place interface {
	// List returns what lies directly in a folder, of which "." is the place itself.
	List(ctx context.Context, folder string) ([]File, error)
	Stat(ctx context.Context, name string) (File, error)
	Read(ctx context.Context, name string) (io.ReadCloser, error)
	// Put makes or replaces a file, and its folders. It has its name only once it is whole, and never if content fails.
	Put(ctx context.Context, name string, content io.Reader) error
	// Move renames a file, making the new name's folders and replacing a file that has it.
	Move(ctx context.Context, from, to string) error
	Remove(ctx context.Context, name string) error
	Close() error
}

// patience is how long a server may stay silent while it owes an answer.
var patience = 30 * time.Second

// Check finds what is wrong without reading a secret or a file.
func (s *Spec) Check() error {
	switch {
	case s.Folder != "" && s.SFTP == nil && s.Bucket == nil:
		return nil
	case s.Folder == "" && s.SFTP != nil && s.Bucket == nil:
		return model.At(s.SFTP.check(), "sftp")
	case s.Folder == "" && s.SFTP == nil && s.Bucket != nil:
		return model.At(s.Bucket.check(), "bucket")
	}
	return errors.New("it needs exactly one of folder, sftp and bucket")
}

// Open reads the secrets, and connects.
func (s *Spec) Open(ctx context.Context) (Place, error) {
	switch err := s.Check(); {
	case err != nil:
		return nil, err
	case s.SFTP != nil:
		return s.SFTP.open(ctx)
	case s.Bucket != nil:
		return s.Bucket.open(ctx)
	}
	return folder(s.Folder), nil
}

// String names the place for people. It holds no secret.
func (s *Spec) String() string {
	switch {
	case s.SFTP != nil:
		return "sftp://" + path.Join(s.SFTP.User+"@"+s.SFTP.Host, s.SFTP.Folder)
	case s.Bucket != nil:
		return s.Bucket.URL
	}
	return s.Folder
}

// within joins a name to the root of its place.
func within(root, name string) (string, error) {
	if clean := path.Clean("/" + name); name != "." && (clean == "/" || clean[1:] != name) {
		return "", fmt.Errorf("%q is not a name inside the place", name)
	}
	return path.Join(root, name), nil
}

// partial returns a name beside a file's which those who watch folders pass over.
func partial(name string) string { return path.Join(path.Dir(name), "."+rand.Text()+".part") }

// describe keeps only regular files and folders. It leaves out links, so that whoever may write to a
// place cannot have the hub read elsewhere.
func describe(folder string, infos []fs.FileInfo) (files []File) {
	for _, info := range infos {
		if info.IsDir() || info.Mode().IsRegular() {
			files = append(files, fileOf(path.Join(folder, info.Name()), info))
		}
	}
	return files
}

func fileOf(name string, info fs.FileInfo) File {
	return File{Name: name, Folder: info.IsDir(), Size: info.Size(), Modified: info.ModTime()}
}
