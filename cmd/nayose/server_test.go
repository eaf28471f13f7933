package main

import (
	"bytes"
	"io"
	"net/http"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"sync"
	"testing"
	"time"
)

// A testServer is a running "nayose serve". It is killed when its test ends.
type testServer struct {
	testing.TB
	url     string
	process *exec.Cmd
	ended   chan struct{}
	err     error

	mutex  sync.Mutex
	output bytes.Buffer
}

var servingOn = regexp.MustCompile(`Serving on (\S+)\n`)

// serve starts the hub's server, on a free port unless the arguments name one.
func (h *testHub) serve(args ...string) *testServer {
	h.Helper()
	s := &testServer{TB: h.TB, process: h.command(append([]string{"serve", "--listen", "127.0.0.1:0"}, args...)...), ended: make(chan struct{})}
	s.process.Stdout, s.process.Stderr = s, s
	if err := s.process.Start(); err != nil {
		h.Fatal(err)
	}
	go func() {
		s.err = s.process.Wait()
		close(s.ended)
	}()
	h.Cleanup(func() {
		if s.kill(); h.Failed() {
			h.Logf("the server said:\n%s", s.log())
		}
	})
	waitUntil(h, "the server listens", func() bool {
		select {
		case <-s.ended:
			h.Fatalf("the server ended with %v", s.err)
		default:
		}
		return servingOn.MatchString(s.log())
	})
	s.url = servingOn.FindStringSubmatch(s.log())[1]
	return s
}

func (s *testServer) Write(p []byte) (int, error) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	return s.output.Write(p)
}

// log returns all that the server has printed.
func (s *testServer) log() string {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	return s.output.String()
}

func (s *testServer) kill() {
	_ = s.process.Process.Kill() // It may have ended.
	<-s.ended
}

// stop asks the server to end, which it must do cleanly.
func (s *testServer) stop() {
	s.Helper()
	if err := s.process.Process.Signal(os.Interrupt); err != nil {
		s.Fatal(err)
	}
	if <-s.ended; s.err != nil {
		s.Fatalf("the server ended with %v", s.err)
	}
}

// A testReply is an answer with its whole body.
type testReply struct {
	status int
	header http.Header
	body   string
}

var testClient = &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: 64}}

// tryRequest makes a request with a bearer token, and with headers given as names and values in turn.
func tryRequest(method, url, token, body string, headers ...string) (testReply, error) {
	request, err := http.NewRequest(method, url, strings.NewReader(body))
	if err != nil {
		return testReply{}, err
	}
	request.Header.Set("Authorization", "Bearer "+token)
	request.Header.Set("Content-Type", "application/json")
	for i := 0; i < len(headers); i += 2 {
		request.Header.Set(headers[i], headers[i+1])
	}
	response, err := testClient.Do(request)
	if err != nil {
		return testReply{}, err
	}
	defer response.Body.Close()
	answer, err := io.ReadAll(response.Body)
	return testReply{response.StatusCode, response.Header, string(answer)}, err
}

// expect makes a request that must be answered with a status.
func (s *testServer) expect(status int, method, path, token, body string, headers ...string) testReply {
	s.Helper()
	reply, err := tryRequest(method, s.url+path, token, body, headers...)
	if err != nil || reply.status != status {
		s.Fatalf("%s %s: got %d, want %d: %s %v", method, path, reply.status, status, reply.body, err)
	}
	return reply
}

// token makes a token with claims such as "role=erp".
func (h *testHub) token(name string, claims ...string) string {
	h.Helper()
	args := []string{"token", "create", name}
	for _, claim := range claims {
		args = append(args, "--attr", claim)
	}
	return strings.TrimSpace(h.run(args...))
}

// waitUntil polls, and fails the test only after far longer than a busy machine takes.
func waitUntil(t testing.TB, what string, holds func() bool) {
	t.Helper()
	for began, pause := time.Now(), time.Millisecond; !holds(); pause = min(2*pause, 50*time.Millisecond) {
		if time.Sleep(pause); time.Since(began) > 3*time.Minute {
			t.Fatalf("gave up waiting until %s", what)
		}
	}
}
