package places

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net"
	"os"
	"path"
	"sync/atomic"
	"time"

	"github.com/pkg/sftp"
	"golang.org/x/crypto/ssh"
)

// window is how much of a file is on its way at once, so that a distant server is not asked a packet at a time.
const window = 1 << 20

type server struct {
	host, root string
	conn       net.Conn
	client     *sftp.Client
	replies    io.Reader
	// alarm is set while the server owes an answer.
	alarm atomic.Pointer[time.Timer]
}

func (s *SFTP) open(ctx context.Context) (Place, error) {
	config, err := s.clientConfig()
	if err != nil {
		return nil, err
	}
	conn, err := (&net.Dialer{Timeout: patience}).DialContext(ctx, "tcp", s.address())
	if err != nil {
		return nil, err
	}
	to := &server{host: s.Host, root: s.Folder, conn: conn}
	if err := to.ask(ctx, "signing in as", s.User, func() error { return to.start(s.address(), config) }); err != nil {
		_ = conn.Close()
		return nil, err
	}
	return to, nil
}

func (s *server) start(address string, config *ssh.ClientConfig) error {
	conn, channels, requests, err := ssh.NewClientConn(s.conn, address, config)
	if err != nil {
		return err
	}
	session, err := ssh.NewClient(conn, channels, requests).NewSession()
	if err != nil {
		return err
	}
	questions, err1 := session.StdinPipe()
	replies, err2 := session.StdoutPipe()
	if err := errors.Join(err1, err2, session.RequestSubsystem("sftp")); err != nil {
		return err
	}
	s.replies = replies
	s.client, err = sftp.NewClientPipe(readerFunc(s.hear), questions, sftp.UseConcurrentWrites(true))
	return err
}

type readerFunc func([]byte) (int, error)

func (r readerFunc) Read(p []byte) (int, error) { return r(p) }

type writerFunc func([]byte) (int, error)

func (w writerFunc) Write(p []byte) (int, error) { return w(p) }

// hear gives a slow server more time. Only replies count, since SSH can keep a line alive while SFTP is stuck.
func (s *server) hear(p []byte) (int, error) {
	n, err := s.replies.Read(p)
	if alarm := s.alarm.Load(); alarm != nil {
		alarm.Reset(patience)
	}
	return n, err
}

// ask runs an exchange, and hangs up if ctx ends or the server falls silent.
func (s *server) ask(ctx context.Context, doing, name string, exchange func() error) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	alarm := time.AfterFunc(patience, func() { cancel(fmt.Errorf("the server has been silent for %s", patience)) })
	defer alarm.Stop()
	s.alarm.Store(alarm)
	defer s.alarm.Store(nil)
	defer context.AfterFunc(ctx, func() { _ = s.conn.Close() })()
	err := exchange()
	switch {
	case err == nil:
		return nil
	case ctx.Err() != nil:
		err = context.Cause(ctx)
	case errors.Is(err, io.EOF):
		err = sftp.ErrSSHFxConnectionLost
	}
	return fmt.Errorf("%s, %s %s: %w", s.host, doing, name, err)
}

// at runs an exchange about one name.
func (s *server) at(ctx context.Context, doing, name string, exchange func(at string) error) error {
	at, err := within(s.root, name)
	if err != nil {
		return err
	}
	return s.ask(ctx, doing, at, func() error { return exchange(at) })
}

func (s *server) List(ctx context.Context, folder string) ([]File, error) {
	var infos []fs.FileInfo
	err := s.at(ctx, "listing", folder, func(at string) (err error) {
		if infos, err = s.client.ReadDir(at); err == nil {
			// The client takes a broken line for the end of the list.
			_, err = s.client.RealPath(at)
		}
		return err
	})
	return describe(folder, infos), err
}

func (s *server) Stat(ctx context.Context, name string) (file File, err error) {
	err = s.at(ctx, "looking at", name, func(at string) error {
		info, err := s.client.Lstat(at)
		if err == nil {
			file = fileOf(name, info)
		}
		return err
	})
	return file, err
}

func (s *server) Read(ctx context.Context, name string) (io.ReadCloser, error) {
	d := &download{ctx: ctx, server: s}
	err := s.at(ctx, "opening", name, func(at string) (err error) {
		d.file, err = s.client.Open(at)
		return err
	})
	if err != nil {
		return nil, err
	}
	d.Reader = bufio.NewReaderSize(readerFunc(d.fill), window)
	return d, nil
}

type download struct {
	io.Reader
	ctx    context.Context
	server *server
	file   *sftp.File
}

func (d *download) fill(p []byte) (n int, end error) {
	err := d.server.ask(d.ctx, "reading", d.file.Name(), func() (err error) {
		if n, err = d.file.Read(p); errors.Is(err, io.EOF) {
			// A broken line can look like the end of the file, but cannot answer another question.
			end = io.EOF
			_, err = d.server.client.RealPath(".")
		}
		return err
	})
	if err != nil {
		return 0, err
	}
	return n, end
}

func (d *download) Close() error { return d.server.ask(d.ctx, "closing", d.file.Name(), d.file.Close) }

func (s *server) Put(ctx context.Context, name string, content io.Reader) (err error) {
	var file *sftp.File
	err = s.at(ctx, "creating", name, func(at string) (err error) {
		if err = s.client.MkdirAll(path.Dir(at)); err == nil {
			file, err = s.client.OpenFile(partial(at), os.O_WRONLY|os.O_CREATE|os.O_EXCL)
		}
		return err
	})
	if err != nil {
		return err
	}
	defer func() {
		if err != nil {
			_ = s.ask(ctx, "removing", file.Name(), func() error { return errors.Join(file.Close(), s.client.Remove(file.Name())) })
		}
	}()
	out := bufio.NewWriterSize(writerFunc(func(p []byte) (n int, err error) {
		err = s.at(ctx, "writing", name, func(string) (err error) {
			n, err = file.Write(p)
			return err
		})
		return n, err
	}), window)
	if _, err := io.Copy(out, content); err != nil {
		return err
	}
	if err := out.Flush(); err != nil {
		return err
	}
	return s.at(ctx, "finishing", name, func(at string) error {
		if _, syncs := s.client.HasExtension("fsync@openssh.com"); syncs {
			if err := file.Sync(); err != nil {
				return err
			}
		}
		if err := file.Close(); err != nil {
			return err
		}
		return s.rename(file.Name(), at)
	})
}

func (s *server) Move(ctx context.Context, from, to string) error {
	target, err := within(s.root, to)
	if err != nil {
		return err
	}
	return s.at(ctx, "moving", from, func(at string) error {
		if err := s.client.MkdirAll(path.Dir(target)); err != nil {
			return err
		}
		return s.rename(at, target)
	})
}

// rename replaces in one step where the server can. Plain SFTP refuses a name that is taken.
func (s *server) rename(from, to string) error {
	if _, replaces := s.client.HasExtension("posix-rename@openssh.com"); replaces {
		return s.client.PosixRename(from, to)
	}
	if _, err := s.client.Lstat(from); err != nil {
		return err
	}
	if _, err := s.client.Lstat(to); err == nil {
		if err := s.client.Remove(to); err != nil {
			return err
		}
	}
	return s.client.Rename(from, to)
}

func (s *server) Remove(ctx context.Context, name string) error {
	return s.at(ctx, "removing", name, s.client.Remove)
}

func (s *server) Close() error {
	if err := s.conn.Close(); !errors.Is(err, net.ErrClosed) {
		return err
	}
	return nil
}
