package testserver

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/nayose-mdm/nayose/testenv"
	"github.com/nayose-mdm/nayose/testenv/testdb"
)

// A Postgres is a server of a test's own, which it may crash.
type Postgres struct {
	URL string

	t                   testing.TB
	programs, dir, port string
	running             bool
}

// NewPostgres starts a server from where Debian installs it.
func NewPostgres(t testing.TB) *Postgres {
	t.Helper()
	found, _ := filepath.Glob("/usr/lib/postgresql/*/bin/initdb") // The pattern is sound.
	if found == nil {
		testenv.Missing(t, "PostgreSQL's server")
	}
	p := &Postgres{t: t, programs: filepath.Dir(found[len(found)-1]), dir: testdb.Folder(t), port: freePort(t)}
	p.URL = "postgres://postgres@127.0.0.1:" + p.port + "/postgres"
	if os.Getuid() == 0 {
		Run(t, nil, "chown", "postgres", p.dir)
	}
	p.run("initdb", "-U", "postgres", "-A", "trust", "-E", "UTF8", "--locale=C.UTF-8", "--no-sync")
	t.Cleanup(p.Crash)
	p.Start()
	return p
}

func (p *Postgres) run(program string, args ...string) {
	p.t.Helper()
	args = append([]string{filepath.Join(p.programs, program), "-D", p.dir + "/db"}, args...)
	if os.Getuid() == 0 {
		args = append([]string{"runuser", "-u", "postgres", "--"}, args...)
	}
	Run(p.t, nil, args[0], args[1:]...)
}

// Start returns once the server has recovered.
func (p *Postgres) Start() {
	p.t.Helper()
	p.run("pg_ctl", "-l", p.dir+"/log", "-t", "180", "-o", "-h 127.0.0.1 -p "+p.port+" -k "+p.dir+" -c max_connections=200", "start")
	p.running = true
}

// Crash stops the server at once, with no checkpoint.
func (p *Postgres) Crash() {
	p.t.Helper()
	if p.running {
		p.running = false
		p.run("pg_ctl", "-m", "immediate", "stop")
	}
}
