//go:build e2e

package bash

import (
	"context"
	"errors"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/caveat-gate/caveat/e2e/world"
)

// A record is one call of a stub.
type record struct {
	args []string
	dir  string
	// x and y are those variables, each after "=", or empty if the stub did not get them.
	x, y string
	// input is what sip read.
	input string
}

// stub appends its record in one write, so that the two sides of a pipe cannot mix theirs.
const stub = `
[[ ${0##*/} == sip ]] && IFS= read -rd '' input
printf -v record '%s\37' "$PWD" "${x+=$x}" "${y+=$y}" "$input" "${0##*/}" "$@"
printf '%s\36' "${record//$'\n'/$'\35'}" >>"$HOME/.calls"
`

// stubs gives each made-up program its last line.
var stubs = map[string]string{"rec": "exit 0", "nay": "exit 1", "say": "echo o k", "sip": "exit 0"}

// A sandbox is a temporary directory that is the home, and whose .bin is all of PATH.
type sandbox struct {
	t         *testing.T
	bash, dir string
}

func newSandbox(t *testing.T) sandbox {
	dir, err := filepath.EvalSymlinks(t.TempDir())
	world.Must(t, err)
	s := sandbox{t, world.Installed(t, "CAVEAT_E2E_BASH"), dir}
	for _, name := range []string{".bin", "sub"} {
		world.Must(t, os.Mkdir(filepath.Join(dir, name), 0o755))
	}
	for _, name := range []string{"k1.t", "k2.t", "k3.t", "k 4.t", "sub/m1.t"} {
		world.Must(t, os.WriteFile(filepath.Join(dir, name), nil, 0o644))
	}
	for name, last := range stubs {
		world.Must(t, os.WriteFile(filepath.Join(dir, ".bin", name), []byte("#!"+s.bash+stub+last+"\n"), 0o755))
	}
	world.Must(t, os.Symlink(s.bash, filepath.Join(dir, ".bin/bash")))
	world.Must(t, os.Symlink("/usr/bin/env", filepath.Join(dir, ".bin/env")))
	return s
}

// inside matches every use of a slash or of > that the generator has. All of them stay in the sandbox.
var inside = regexp.MustCompile(`>>?(out1|out2|lib)\b|2>&1| \./(lib|sub)\b| (~/sub|sub/)|\$\{x//?[pq]/?`)

// confined reports whether a program has no other path or redirection. It can then name no program outside PATH either.
func confined(program string) bool {
	return !strings.ContainsAny(inside.ReplaceAllString(program, ""), "/>") && !strings.Contains(program, " ..") &&
		!strings.Contains(program, "/..") && !strings.Contains(program, "PATH") && !strings.Contains(program, "HOME=")
}

func TestOtherPathsAreNotRun(t *testing.T) {
	for _, text := range []string{"/bin/true", "rec >other", "cd ..", "rec sub/..", "rec ~/other", "PATH= rec"} {
		if confined(text) {
			t.Errorf("%q would be run", text)
		}
	}
}

// run returns the calls that Bash makes, and leaves the directory as it was.
func (s sandbox) run(program string) []record {
	if !confined(program) {
		s.t.Fatalf("%s\ncould leave the sandbox, so it is not run", program)
	}
	log := filepath.Join(s.dir, ".calls")
	world.Must(s.t, os.WriteFile(log, nil, 0o644))
	ctx, cancel := context.WithTimeout(s.t.Context(), time.Minute)
	defer cancel()
	bash := exec.CommandContext(ctx, s.bash, "--norc", "-c", program)
	bash.Dir, bash.Env = s.dir, []string{"HOME=" + s.dir, "TMPDIR=" + s.dir, "PATH=" + s.dir + "/.bin"}
	// Every process inherits this pipe, so it ends only after those that outlive the shell.
	ended, held, err := os.Pipe()
	world.Must(s.t, err)
	bash.ExtraFiles = []*os.File{held}
	if err := bash.Run(); bash.ProcessState == nil || ctx.Err() != nil {
		s.t.Fatalf("%s\ndid not run to its end: %v", program, err)
	}
	world.Must(s.t, held.Close())
	_, err = io.Copy(io.Discard, ended)
	world.Must(s.t, errors.Join(err, ended.Close()))
	for _, name := range []string{"out1", "out2", "lib", "sub/out1", "sub/out2", "sub/lib"} {
		world.Must(s.t, os.RemoveAll(filepath.Join(s.dir, name)))
	}
	text, err := os.ReadFile(log)
	world.Must(s.t, err)
	var records []record
	for line := range strings.SplitSeq(strings.ReplaceAll(string(text), "\x1d", "\n"), "\x1f\x1e") {
		if f := strings.Split(line, "\x1f"); line != "" {
			records = append(records, record{dir: f[0], x: f[1], y: f[2], input: f[3], args: f[4:]})
		}
	}
	return records
}
