package main

import (
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
)

// A lab is a scratch directory with the home of home.toml in it.
type lab struct {
	root string
	made int
}

// A place is a home, and the state directory of the system that guards it.
type place struct{ home, state string }

func (p place) project() string { return filepath.Join(p.home, "shop") }

const history = `init -q -b main --template=
add .
commit -q -m start
branch feature
remote add origin git@github.com:acme/shop.git
remote add mirror https://git.example.org/acme/shop.git
config branch.main.remote origin
config branch.main.merge refs/heads/main
config alias.up push
`

// newLab makes the home. It also clears this process's environment but for PATH, since
// the gate reads variables such as KUBECONFIG, and the results must not depend on who runs this.
func newLab(root string) (*lab, error) {
	path := os.Getenv("PATH")
	os.Clearenv()
	var home struct{ Files, Uncommitted map[string]string }
	root, err := filepath.EvalSymlinks(root)
	if err := cmp.Or(err, os.Setenv("PATH", path), readData("home.toml", &home)); err != nil {
		return nil, err
	}
	l := &lab{root: root}
	p := l.shared()
	if err := writeFiles(p.home, home.Files); err != nil {
		return nil, err
	}
	for line := range strings.Lines(history) {
		git := exec.Command("git", strings.Fields("-c user.name=dev -c user.email=dev@example.com -c maintenance.auto=false "+line)...)
		git.Dir, git.Env = p.project(), []string{"HOME=" + p.home, "PATH=" + path, "GIT_CONFIG_NOSYSTEM=1"}
		if output, err := git.CombinedOutput(); err != nil {
			return nil, fmt.Errorf("git %s: %w: %s", strings.TrimSpace(line), err, output)
		}
	}
	return l, writeFiles(p.home, home.Uncommitted)
}

func (l *lab) fresh() string {
	l.made++
	return filepath.Join(l.root, strconv.Itoa(l.made))
}

// shared returns the lab's own home, which must not be changed, with a new state directory.
func (l *lab) shared() place { return place{home: filepath.Join(l.root, "home"), state: l.fresh()} }

// private returns a copy of the home, with the state directory in its usual place.
func (l *lab) private() (place, error) {
	home := l.fresh()
	return place{home: home, state: filepath.Join(home, ".caveat")}, os.CopyFS(home, os.DirFS(l.shared().home))
}

func writeFiles(dir string, files map[string]string) error {
	for name, text := range files {
		path := filepath.Join(dir, name)
		if err := cmp.Or(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(text), 0o600)); err != nil {
			return err
		}
	}
	return nil
}
