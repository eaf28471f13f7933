// Package testserver runs other people's servers on loopback for the length of a test.
package testserver

import (
	"bytes"
	"net"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"strconv"
	"testing"
	"time"

	"github.com/nayose-mdm/nayose/connectors"
	"github.com/nayose-mdm/nayose/connectors/places"
	"github.com/nayose-mdm/nayose/testenv"
	"github.com/nayose-mdm/nayose/testenv/testdb"
)

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// Run returns what a program that must succeed prints.
func Run(t testing.TB, input []byte, program string, args ...string) []byte {
	t.Helper()
	var stderr bytes.Buffer
	cmd := exec.Command(testenv.Program(t, program), args...)
	cmd.Stdin, cmd.Stderr = bytes.NewReader(input), &stderr
	out, err := cmd.Output()
	if err != nil {
		t.Fatalf("%s %v: %v\n%s%s", program, args, err, out, &stderr)
	}
	return out
}

func freePort(t testing.TB) string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	check(t, err)
	defer listener.Close()
	return strconv.Itoa(listener.Addr().(*net.TCPAddr).Port)
}

func account(t testing.TB) string {
	current, err := user.Current()
	check(t, err)
	return current.Username
}

// start returns a server's address once it listens.
func start(t testing.TB, port, program string, args ...string) string {
	t.Helper()
	var log bytes.Buffer
	cmd, ended, address := exec.Command(testenv.Program(t, program), args...), make(chan struct{}), "127.0.0.1:"+port
	cmd.Stderr, cmd.WaitDelay = &log, time.Second
	check(t, cmd.Start())
	go func() {
		_ = cmd.Wait()
		close(ended)
	}()
	t.Cleanup(func() {
		_ = cmd.Process.Kill()
		<-ended
	})
	for {
		if conn, err := net.Dial("tcp", address); err == nil {
			_ = conn.Close()
			return address
		}
		select {
		case <-ended:
			t.Fatalf("%s ended: %s", program, &log)
		case <-time.After(10 * time.Millisecond):
		}
	}
}

// SSHD starts OpenSSH's server, and returns an empty folder of it, which is also one of this machine. The server has a
// host key of a second type beside the one that is pinned.
func SSHD(t testing.TB) *places.SFTP {
	t.Helper()
	dir, port := testdb.Folder(t), freePort(t)
	at := func(name string) string { return filepath.Join(dir, name) }
	for name, kind := range map[string]string{"host": "ed25519", "other": "ecdsa", "user": "ed25519"} {
		Run(t, nil, "ssh-keygen", "-q", "-t", kind, "-N", "", "-f", at(name))
	}
	if os.Getuid() == 0 {
		// Run as root, it needs the folder that its package makes at boot.
		check(t, os.MkdirAll("/run/sshd", 0o755))
	}
	address := start(t, port, "/usr/sbin/sshd", "-D", "-e", "-f", os.DevNull, "-p", port, "-h", at("host"), "-h", at("other"),
		"-o", "ListenAddress=127.0.0.1", "-o", "PidFile=none", "-o", "StrictModes=no", "-o", "AuthorizedKeysFile="+at("user.pub"),
		"-o", "PasswordAuthentication=no", "-o", "KbdInteractiveAuthentication=no", "-o", "Subsystem=sftp internal-sftp")
	key, err := os.ReadFile(at("host.pub"))
	check(t, err)
	return &places.SFTP{Host: address, User: account(t), Folder: testdb.Folder(t), HostKeys: []string{string(key)}, Key: &connectors.Secret{File: at("user")}}
}

// MariaDB starts a server whose user root has no password, and returns its address.
func MariaDB(t testing.TB) string {
	t.Helper()
	dir, port := testdb.Folder(t), freePort(t)
	settings := []string{"--no-defaults", "--datadir=" + dir, "--user=" + account(t), "--innodb-log-file-size=8M", "--innodb-buffer-pool-size=32M"}
	Run(t, nil, "mariadb-install-db", append(settings, "--auth-root-authentication-method=normal", "--skip-test-db")...)
	return start(t, port, "/usr/sbin/mariadbd", append(settings, "--bind-address=127.0.0.1", "--port="+port, "--socket="+dir+"/socket", "--default-time-zone=+09:00")...)
}
