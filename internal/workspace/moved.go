package workspace

import (
	"path/filepath"
	"strings"
)

// agentPlaces are where agents keep their settings: the usual path within the home, and any variable
// that moves it, with the path within that. A link, such as one into a repository of dotfiles, moves it too.
var agentPlaces = [...]struct{ usual, variable, within string }{
	{".claude", "CLAUDE_CONFIG_DIR", ""},
	{".claude/settings.json", "CLAUDE_CONFIG_DIR", "settings.json"},
	{".claude.json", "CLAUDE_CONFIG_DIR", ".claude.json"},
	{".codex", "CODEX_HOME", ""},
	{".codex/hooks.json", "CODEX_HOME", "hooks.json"},
	{".codex/config.toml", "CODEX_HOME", "config.toml"},
	{".gemini", "GEMINI_CLI_HOME", ".gemini"},
	{".gemini/settings.json", "GEMINI_CLI_HOME", ".gemini/settings.json"},
	{".gemini/settings.json", "GEMINI_CLI_SYSTEM_SETTINGS_PATH", ""},
	{".copilot", "COPILOT_HOME", ""},
	{".config/opencode", "XDG_CONFIG_HOME", "opencode"},
	{".config/opencode", "OPENCODE_CONFIG_DIR", ""},
	{".cursor", "", ""},
	{".cursor/hooks.json", "", ""},
}

// A move is an agent's file or directory that is not at its usual path.
type move struct{ usual, actual string }

func (f *Facts) moves() []move {
	return Memo(f, "moves", "", func() (moves []move) {
		if f.Blind || f.Home == "" {
			return nil
		}
		home := f.Resolve(f.Home)
		for _, each := range agentPlaces {
			usual := filepath.Join(home, each.usual)
			if actual := f.Resolve(usual); actual != usual {
				moves = append(moves, move{usual, actual})
			}
			if each.variable == "" || f.Getenv == nil {
				continue
			}
			if dir, _ := f.Getenv(each.variable); filepath.IsAbs(dir) {
				moves = append(moves, move{usual, f.Resolve(filepath.Join(dir, each.within))})
			}
		}
		return moves
	})
}

// MovedRole returns Settings or Credential for a path that would have that role in its agent's usual
// place, or else "". A repository can set the variables, so no role that excuses anything moves with them.
func (f *Facts) MovedRole(file string) Role {
	if !filepath.IsAbs(file) {
		return ""
	}
	for _, each := range f.moves() {
		if Within(file, each.actual) {
			if role := f.listedRole(each.usual + strings.TrimPrefix(file, each.actual)); role == Settings || role == Credential {
				return role
			}
		}
	}
	return ""
}
