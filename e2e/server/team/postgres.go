//go:build e2e

// Package team starts what a team's server needs, all on loopback: PostgreSQL, an OpenID provider, and replicas of caveat serve.
package team

import (
	"bytes"
	"context"
	"crypto/rand"
	"fmt"
	"net"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/caveat-gate/caveat/e2e/world"
)

// Eventually waits until a condition holds.
func Eventually(t testing.TB, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(90 * time.Second); !holds(); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting until %s", what)
		}
	}
}

// FreeAddress returns a loopback address on which nothing listens.
func FreeAddress(t testing.TB) string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	world.Must(t, err)
	defer listener.Close()
	return listener.Addr().String()
}

// A Postgres is a cluster of its own, with the default durability.
type Postgres struct {
	t                 testing.TB
	bin, dir, address string
	owner             *syscall.Credential
	process           *exec.Cmd
}

// StartPostgres makes a cluster that lasts as long as the test.
func StartPostgres(t testing.TB) *Postgres {
	// A test's own directory is closed to the user that PostgreSQL needs in place of root.
	dir, err := os.MkdirTemp("", "caveat-postgres-")
	world.Must(t, err)
	t.Cleanup(func() { os.RemoveAll(dir) })
	p := &Postgres{t: t, bin: world.Installed(t, "CAVEAT_E2E_POSTGRES"), dir: dir, address: FreeAddress(t)}
	if os.Getuid() == 0 {
		account, err := user.Lookup("postgres")
		world.Must(t, err)
		id, _ := strconv.Atoi(account.Uid)
		group, _ := strconv.Atoi(account.Gid)
		p.owner = &syscall.Credential{Uid: uint32(id), Gid: uint32(group)}
		world.Must(t, os.Chown(dir, id, group))
	}
	if output, err := p.command("initdb", "--no-sync", "--auth=trust", "--username=caveat", "--encoding=UTF8", "--locale=C", dir).CombinedOutput(); err != nil {
		t.Fatalf("initdb: %v\n%s", err, output)
	}
	t.Cleanup(p.Crash)
	p.Start()
	return p
}

func (p *Postgres) command(name string, args ...string) *exec.Cmd {
	cmd := exec.Command(filepath.Join(p.bin, name), args...)
	cmd.Dir, cmd.Env, cmd.SysProcAttr = p.dir, []string{}, &syscall.SysProcAttr{Credential: p.owner}
	return cmd
}

// Start starts the cluster, and waits until it has recovered.
func (p *Postgres) Start() {
	host, port, _ := net.SplitHostPort(p.address)
	p.process = p.command("postgres", "-D", p.dir, "-h", host, "-p", port, "-k", "", "-c", "shared_buffers=512MB", "-c", "max_wal_size=4GB")
	// Its children share this pipe, so waiting for the process waits for them too.
	p.process.Stderr = new(bytes.Buffer)
	world.Must(p.t, p.process.Start())
	Eventually(p.t, "PostgreSQL answers", func() bool { return Exec(p.url("postgres"), "SELECT") == nil })
}

// Crash ends the cluster at once, with no checkpoint. The next start recovers from the write-ahead log.
func (p *Postgres) Crash() {
	if p.process != nil {
		_ = p.process.Process.Signal(syscall.SIGQUIT)
		_ = p.process.Wait()
		p.process = nil
	}
}

func (p *Postgres) url(database string) string {
	return fmt.Sprintf("postgres://caveat@%s/%s?sslmode=disable", p.address, database)
}

// NewDatabase returns the URL of an empty database.
func (p *Postgres) NewDatabase(t testing.TB) string {
	name := "test_" + strings.ToLower(rand.Text())
	world.Must(t, Exec(p.url("postgres"), "CREATE DATABASE "+name))
	return p.url(name)
}

// Exec runs a statement, and scans any row into the targets.
func Exec(url, sql string, targets ...any) error {
	ctx := context.Background()
	connection, err := pgx.Connect(ctx, url)
	if err != nil {
		return err
	}
	defer connection.Close(ctx)
	if len(targets) > 0 {
		return connection.QueryRow(ctx, sql).Scan(targets...)
	}
	_, err = connection.Exec(ctx, sql)
	return err
}

// Hold runs a statement in a transaction that stays open, with its locks, until it is released.
func Hold(t testing.TB, url, sql string) (release func()) {
	connection, err := pgx.Connect(t.Context(), url)
	world.Must(t, err)
	_, err = connection.Exec(t.Context(), "BEGIN; "+sql)
	world.Must(t, err)
	return func() { connection.Close(t.Context()) }
}

// CPU returns the processor time that the cluster has used, as Linux counts it.
func (p *Postgres) CPU() (used time.Duration) {
	own := strconv.Itoa(p.process.Process.Pid)
	children, _ := os.ReadFile("/proc/" + own + "/task/" + own + "/children")
	for _, id := range append(strings.Fields(string(children)), own) {
		stat, _ := os.ReadFile("/proc/" + id + "/stat")
		// These are its own user and system time, and those of its children that have ended.
		if fields := strings.Fields(string(stat)); len(fields) > 16 {
			for _, field := range fields[13:17] {
				ticks, _ := strconv.Atoi(field)
				used += time.Duration(ticks) * 10 * time.Millisecond
			}
		}
	}
	return used
}
