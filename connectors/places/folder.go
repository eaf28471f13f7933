package places

import (
	"context"
	"errors"
	"io"
	"os"
	"path"

	"github.com/nayose-mdm/nayose/connectors/durable"
)

// ErrBeingWritten is the error of reading a file that a program is known to have open for writing.
var ErrBeingWritten = errors.New("a program has it open for writing")

// folder is a place of this machine. What it writes is on the disk before the call returns.
type folder string

func (f folder) List(_ context.Context, name string) ([]File, error) {
	at, err := within(string(f), name)
	if err != nil {
		return nil, err
	}
	dir, err := os.Open(at)
	if err != nil {
		return nil, err
	}
	defer dir.Close()
	infos, err := dir.Readdir(0)
	return describe(name, infos), err
}

func (f folder) Stat(_ context.Context, name string) (File, error) {
	at, err := within(string(f), name)
	if err != nil {
		return File{}, err
	}
	info, err := os.Lstat(at)
	if err != nil {
		return File{}, err
	}
	return fileOf(name, info), nil
}

func (f folder) Read(_ context.Context, name string) (io.ReadCloser, error) {
	file, err := os.OpenInRoot(string(f), name)
	if err != nil {
		return nil, err
	}
	if beingWritten(file) {
		return nil, errors.Join(ErrBeingWritten, file.Close())
	}
	return file, nil
}

func (f folder) Put(_ context.Context, name string, content io.Reader) error {
	at, err := f.prepare(name)
	if err != nil {
		return err
	}
	file, err := os.OpenFile(partial(at), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o640)
	if err != nil {
		return err
	}
	defer os.Remove(file.Name())
	if _, err = io.Copy(file, content); err == nil {
		err = file.Sync()
	}
	if err := errors.Join(err, file.Close()); err != nil {
		return err
	}
	return durable.Rename(file.Name(), at)
}

func (f folder) Move(_ context.Context, from, to string) error {
	old, err := within(string(f), from)
	if err != nil {
		return err
	}
	at, err := f.prepare(to)
	if err != nil {
		return err
	}
	return durable.Rename(old, at)
}

func (f folder) Remove(_ context.Context, name string) error {
	at, err := within(string(f), name)
	if err != nil {
		return err
	}
	return os.Remove(at)
}

func (folder) Close() error { return nil }

// prepare makes the folders of a name, and returns its path.
func (f folder) prepare(name string) (string, error) {
	at, err := within(string(f), name)
	if err != nil {
		return "", err
	}
	return at, durable.MkdirAll(path.Dir(at), 0o750)
}
