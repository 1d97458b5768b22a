// Package agenttest gives a test a real ssh-agent of its own, with a new key in it.
package agenttest

import (
	"bufio"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/caveat-gate/caveat/internal/sshkey"
)

// Start returns an agent that lasts as long as the test, and its one key as a line of authorized_keys.
// The options go to ssh-add.
func Start(t testing.TB, keyType, name string, options ...string) (sshkey.Agent, string) {
	t.Helper()
	if _, err := exec.LookPath("ssh-agent"); err != nil {
		t.Skip("OpenSSH is not installed")
	}
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	// A test's own directory may be too long for the path of a socket.
	dir, err := os.MkdirTemp("", "agent") //nolint:usetesting // see above
	must(err)
	t.Cleanup(func() { _ = os.RemoveAll(dir) })
	socket, key := filepath.Join(dir, "s"), filepath.Join(dir, "key")
	command := func(program string, args ...string) *exec.Cmd {
		cmd := exec.Command(program, args...)
		cmd.Env = []string{"HOME=" + dir, "SSH_AUTH_SOCK=" + socket, "SSH_ASKPASS_REQUIRE=never"}
		return cmd
	}
	agent := command("ssh-agent", "-D", "-s", "-a", socket)
	out, err := agent.StdoutPipe()
	must(err)
	must(agent.Start())
	t.Cleanup(func() {
		_ = agent.Process.Kill()
		_ = agent.Wait()
	})
	// It speaks once it listens.
	bufio.NewScanner(out).Scan()
	must(command("ssh-keygen", "-q", "-t", keyType, "-N", "", "-C", name, "-f", key).Run())
	must(command("ssh-add", append(options, key)...).Run())
	line, err := os.ReadFile(key + ".pub")
	must(err)
	return sshkey.Agent(socket), strings.TrimSpace(string(line))
}
