package git

import (
	"strings"

	"github.com/caveat-gate/caveat/internal/normalize/argv"
	"github.com/caveat-gate/caveat/internal/normalize/call"
	"github.com/caveat-gate/caveat/internal/normalize/files"
	"github.com/caveat-gate/caveat/internal/normalize/word"
	"github.com/caveat-gate/caveat/internal/workspace/gitrepo"
)

// What names a program for git to start. In a key, * stands for the subsection.
const (
	helperVariables = `GIT_SSH GIT_SSH_COMMAND GIT_PROXY_COMMAND GIT_ASKPASS SSH_ASKPASS GIT_EXTERNAL_DIFF
		GIT_PAGER PAGER GIT_EDITOR GIT_SEQUENCE_EDITOR EDITOR VISUAL`
	helperKeys = `core.sshcommand core.gitproxy core.askpass core.pager core.editor core.fsmonitor
		core.alternaterefscommand sequence.editor interactive.difffilter diff.external diff.*.command diff.*.textconv
		difftool.*.cmd difftool.*.path mergetool.*.cmd mergetool.*.path merge.*.driver
		filter.*.clean filter.*.smudge filter.*.process gpg.program gpg.*.program gpg.*.defaultkeycommand
		remote.*.uploadpack remote.*.receivepack uploadpack.packobjectshook gc.recentobjectshook hook.*.command
		browser.*.cmd browser.*.path man.*.cmd man.*.path guitool.*.cmd trailer.*.cmd trailer.*.command tar.*.command
		sendemail.sendmailcmd sendemail.tocmd sendemail.cccmd sendemail.headercmd imap.tunnel`
	// viewers are the usual pagers and editors, exactly as they are usually set.
	viewers = "|:|true|false|cat|more|less|less -R|less -FRX|delta|vi|vim|nvim|nano|emacs|code --wait|code -w|cursor --wait|subl -w|zed --wait|"
)

// scratchFile stands for the file or host that git hands to a helper.
const scratchFile = word.TempDir + "/git-" + word.Name

// shape returns a key with * in place of its subsection.
func shape(setting gitrepo.Setting) string {
	if section, subsection, name := setting.Parts(); subsection != "" {
		return section + ".*." + name
	}
	return setting.Key
}

// helperIn returns the shell text that a setting makes git run, or "".
func helperIn(setting gitrepo.Setting) string {
	section, _, name := setting.Parts()
	script, marked := strings.CutPrefix(setting.Value, "!")
	switch {
	case gitrepo.IsFalse(script) || strings.Contains(viewers, "|"+script+"|") && !strings.Contains(script, "|"):
	case section == "pager" || word.Listed(helperKeys, shape(setting)):
		return setting.Value
	case section == "credential" && name == "helper":
		if marked || strings.HasPrefix(script, "/") {
			return script
		}
		if strings.ContainsAny(script, ";&|`$<>\n") { // the name of a helper, too, goes through the shell
			return ": " + script
		}
	case marked && (section == "alias" || section == "submodule" && name == "update"):
		return script
	}
	return ""
}

// judgeHelpers judges the programs that this call's variables and overrides give git to run.
func (g *run) judgeHelpers() {
	for _, each := range g.Step.Env {
		switch name, value, _ := strings.Cut(each, "="); {
		case word.Listed(helperVariables, name):
			g.runHelper(helperIn(gitrepo.Setting{Key: "core.editor", Value: value}))
		case name == "GIT_EXEC_PATH" || name == "GIT_TEMPLATE_DIR":
			g.runsFrom(value)
		case name == "GIT_INDEX_FILE" || strings.HasPrefix(name, "GIT_TRACE") && strings.HasPrefix(value, "/"):
			files.Write(g.Call, value, files.Edit, word.Data)
		}
	}
	for _, setting := range g.overrides {
		switch {
		case setting.Key == "core.hookspath":
			g.runsFrom(setting.Value)
		case !strings.HasPrefix(setting.Key, "alias."): // judged if it is used
			g.runHelper(helperIn(setting))
		}
	}
	if dir, _ := g.globals.Value("--exec-path"); dir != "" {
		g.runsFrom(dir)
	}
}

func (g *run) runsFrom(dir string) {
	if dir != "" && dir != "/dev/null" {
		g.Unseen(g.Path(dir), "lets git run programs from "+word.Show(dir))
	}
}

// runHelper judges shell text that git runs with an argument of its own.
func (g *run) runHelper(text string) {
	if text == "" {
		return
	}
	// The helper may call git, which must not find the same helper again.
	child := call.Child{Args: []string{"git", scratchFile}, Dir: g.place().root, NoStdin: true, Captured: true}
	for _, each := range g.Step.Env {
		if name, _, _ := strings.Cut(each, "="); word.Listed(helperVariables, name) || strings.HasPrefix(name, "GIT_CONFIG_") {
			child.Env = append(child.Env, name)
		}
	}
	if text = strings.TrimSpace(text); !strings.HasSuffix(text, ";") && !strings.HasSuffix(text, ")") {
		text += ` "$@"`
	}
	g.Script(word.Unglob(text), child)
}

// runTransports judges the commands that the options and addresses of a transfer name.
func (g *run) runTransports(args *argv.Args) {
	for _, text := range args.Values("--upload-pack", "--receive-pack") {
		g.runHelper(text)
	}
	for _, address := range append(args.Values("--repo", "--remote"), args.Operands...) {
		if line, ok := strings.CutPrefix(address, "ext::"); ok {
			words := strings.Fields(strings.ReplaceAll(line, "% ", "\x00"))
			for i := range words {
				words[i] = strings.ReplaceAll(words[i], "\x00", " ")
			}
			g.Exec(call.Child{Args: words, Dir: g.Dir, NoStdin: true, Captured: true})
		}
	}
}

var toolGrammar = argv.Grammar{
	Options: "-x --extcmd=, -t --tool=, --tool-help, -d --dir-diff, -y --no-prompt, --prompt, -g --gui, --no-gui, --cached, --staged",
}

func (g *run) tool(args *argv.Args) {
	g.edit()
	for _, text := range args.Values("--extcmd") {
		g.runHelper(text)
	}
}

func (g *run) bisect(*argv.Args) {
	g.edit()
	switch sub, rest := verb(g.args); sub {
	case "run":
		g.Exec(g.child(rest, g.place().root))
	case "start", "reset":
		g.note(g.place().root, branchFact, word.Unknown, fallible)
	}
}

var forEachRepoGrammar = argv.Grammar{Options: "--config=, --keep-going", StopAtOperand: true}

func (g *run) forEachRepo(args *argv.Args) {
	g.Exec(g.child(append([]string{"git"}, args.Operands...), word.Unknown))
}
