package unix

import (
	"path/filepath"
	"strconv"
	"strings"

	"github.com/caveat-gate/caveat/internal/normalize/argv"
	"github.com/caveat-gate/caveat/internal/normalize/call"
	"github.com/caveat-gate/caveat/internal/normalize/files"
	"github.com/caveat-gate/caveat/internal/normalize/word"
)

var mktempGrammar = argv.Grammar{Options: "-d --directory, -u --dry-run, -q --quiet, -t, -p=, --tmpdir?, --suffix=", Abbreviations: true}

// mktemp prints a new name. Whatever $TMPDIR is, nothing that exists can have that name.
func mktemp(c *call.Call) {
	args := c.Parse(&mktempGrammar)
	dir, prefix := "/tmp", "tmp."
	if len(args.Operands) > 0 {
		prefix = strings.TrimRight(args.Operands[0], "X")
		if !args.Has("-t", "-p", "--tmpdir") {
			dir, prefix = filepath.Split(c.Path(prefix))
		}
	}
	for _, given := range args.Values("-p", "--tmpdir") {
		dir = c.Path(given)
	}
	count, _ := c.Noted("mktemp")
	c.Note("mktemp", count+".")
	path := filepath.Join(c.Resolve(strings.Replace(dir, word.TempDir, "/tmp", 1)+"/"), prefix+word.Name+strconv.Itoa(len(count)))
	if args.Has("--directory") {
		files.MakeDir(c, path, "")
	} else {
		files.Write(c, path, files.Touch, "")
	}
	c.Print(path + "\n")
	c.Succeeds()
}

var pathGrammar = argv.Grammar{Options: "-f --canonicalize, -e --canonicalize-existing, -m --canonicalize-missing, -P --physical, -L --logical"}

// pathText follows the programs with which scripts find their own directory.
func pathText(c *call.Call) {
	args := pathGrammar.Parse(c.Args)
	c.Observe("print")
	path := c.Dir
	if len(args.Operands) > 0 {
		path = args.Operands[0]
	}
	switch name := strings.TrimPrefix(c.Name, "g"); {
	case !args.Understood() || word.Vague(path) || word.IsGlob(path) || len(args.Operands) > 2 || path == "":
		return
	case name == "basename":
		path = filepath.Base(path)
		if len(args.Operands) == 2 && word.Literal(args.Operands[1]) {
			path = strings.TrimSuffix(path, args.Operands[1])
		}
	case len(args.Operands) == 2 || name == "readlink" && len(args.Options) == 0 || name != "pwd" && name != "dirname" && c.Host != nil:
		return
	case name == "dirname":
		path = filepath.Dir(path[:1] + strings.TrimRight(path[1:], "/"))
	case name != "pwd" || args.Has("--physical"):
		path = c.Resolve(c.Path(path))
	}
	c.Print(path + "\n")
	c.Succeeds()
}

// which prints a path whose last element is known, so that $(which name) is judged as that program.
func which(c *call.Call) {
	c.Observe("find")
	if len(c.Args) == 1 && c.Args[0] == "caveat" && c.Host == nil && c.Facts.GateBinary != "" {
		c.Print(c.Facts.GateBinary + "\n")
	} else if len(c.Args) == 1 && !strings.ContainsAny(c.Args[0], "/ ") && !strings.HasPrefix(c.Args[0], "-") {
		c.Print(word.Unknown + "/" + c.Args[0] + "\n")
	}
}
