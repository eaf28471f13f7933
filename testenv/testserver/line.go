package testserver

import (
	"io"
	"math"
	"net"
	"sync/atomic"
	"testing"
)

// A Line passes connections on to a server, and can fail part of the way through what the server sends.
type Line struct {
	Address string
	// Received counts the bytes that the server has sent.
	Received atomic.Int64
	limit    atomic.Int64
	stalls   atomic.Bool
}

// NewLine returns a line that works.
func NewLine(t testing.TB, server string) *Line {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	check(t, err)
	t.Cleanup(func() { _ = listener.Close() })
	l := &Line{Address: listener.Addr().String()}
	l.Mend()
	go func() {
		for {
			client, err := listener.Accept()
			if err != nil {
				return
			}
			go l.pass(client, server)
		}
	}()
	return l
}

// Cut makes each new connection close after some bytes.
func (l *Line) Cut(after int64) { l.fail(after, false) }

// Stall makes each new connection fall silent after some bytes.
func (l *Line) Stall(after int64) { l.fail(after, true) }

// Mend makes new connections work.
func (l *Line) Mend() { l.fail(math.MaxInt64, false) }

func (l *Line) fail(after int64, stalls bool) {
	l.limit.Store(after)
	l.stalls.Store(stalls)
}

func (l *Line) pass(client net.Conn, address string) {
	defer client.Close()
	server, err := net.Dial("tcp", address)
	if err != nil {
		return
	}
	defer server.Close()
	go func() {
		if _, _ = io.CopyN(counted{client, &l.Received}, server, l.limit.Load()); !l.stalls.Load() {
			_ = client.Close()
		}
	}()
	_, _ = io.Copy(server, client)
}

type counted struct {
	io.Writer
	total *atomic.Int64
}

func (c counted) Write(p []byte) (int, error) {
	c.total.Add(int64(len(p)))
	return c.Writer.Write(p)
}
