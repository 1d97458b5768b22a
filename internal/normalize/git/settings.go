package git

import (
	"errors"
	"slices"
	"strconv"
	"strings"

	"github.com/caveat-gate/caveat/internal/normalize/word"
	"github.com/caveat-gate/caveat/internal/workspace"
	"github.com/caveat-gate/caveat/internal/workspace/gitrepo"
)

// maxNumbered bounds GIT_CONFIG_COUNT.
const maxNumbered = 100

var errUnknownSettings = errors.New("its settings are only known when it runs")

// eventEnv returns a variable that the event itself sets.
func (g *run) eventEnv(name string) (string, bool) {
	for _, each := range g.Step.Env {
		if found, value, ok := strings.Cut(each, "="); ok && found == name {
			return value, true
		}
	}
	return "", false
}

func parseOverride(text string) gitrepo.Setting {
	key, value, valued := strings.Cut(text, "=")
	if !valued {
		value = "true"
	}
	return gitrepo.Setting{Key: gitrepo.Key(key), Value: word.Unglob(value)}
}

func (g *run) override(setting gitrepo.Setting) {
	if holdsSecret(setting.Key) {
		g.Conceal(setting.Value)
	}
	g.overrides = append(g.overrides, setting)
}

func holdsSecret(key string) bool {
	return slices.ContainsFunc([]string{"token", "password", "smtppass", "imap.pass", "extraheader", "secret"},
		func(end string) bool { return strings.HasSuffix(key, end) })
}

func (g *run) settingsInEnvironment() []gitrepo.Setting {
	var settings []gitrepo.Setting
	if _, counted := g.eventEnv("GIT_CONFIG_COUNT"); counted {
		for i := range maxNumbered {
			key, ok := g.Shell.Getenv("GIT_CONFIG_KEY_" + strconv.Itoa(i))
			if !ok {
				break
			}
			value, _ := g.Shell.Getenv("GIT_CONFIG_VALUE_" + strconv.Itoa(i))
			settings = append(settings, gitrepo.Setting{Key: gitrepo.Key(key), Value: value})
		}
	}
	parameters, _ := g.eventEnv("GIT_CONFIG_PARAMETERS")
	for _, each := range splitQuoted(parameters) {
		settings = append(settings, parseOverride(each))
	}
	return settings
}

// config returns the settings in force, those that the event makes included.
func (g *run) config() gitrepo.Config {
	if g.configured != nil {
		return *g.configured
	}
	config := g.storedConfig()
	for _, setting := range g.eventSettings() {
		config.Settings = append(slices.Clip(config.Settings), setting)
		section, _, name := setting.Parts()
		if name == "path" && strings.HasPrefix(section, "include") || word.Vague(setting.Key) && section != "branch" {
			config.Err = errUnknownSettings
		}
	}
	g.configured = &config
	return config
}

func (g *run) storedConfig() gitrepo.Config {
	if g.Host != nil {
		return gitrepo.Config{}
	}
	p, paths := g.place(), g.userConfigFiles()
	var config gitrepo.Config
	switch {
	case p.repo == nil:
		config = workspace.Memo(g.Facts, "git settings", strings.Join(paths, "\x00"), func() gitrepo.Config {
			return gitrepo.ReadConfig(g.Facts.Home, paths)
		})
	case slices.Equal(paths, gitrepo.UserConfigFiles(g.Facts.Home)):
		config = p.repo.Config()
	default:
		config = p.repo.ConfigOver(paths)
	}
	written := func(path string) bool {
		pending, ok := g.Expected(path)
		return ok && !pending.Beside && (pending.Edited || pending.Origin == "")
	}
	if slices.ContainsFunc(paths, word.Vague) || slices.ContainsFunc(paths, written) || written(p.store+"/config") {
		config.Err = errUnknownSettings
	}
	return config
}

// userConfigFiles follows the variables that move git's system and global settings. One that is
// only inherited adds its file before the usual ones, so that it can hide nothing.
func (g *run) userConfigFiles() []string {
	var inherited, own []string
	for _, moved := range [...]struct{ variable, suffix string }{
		{"GIT_CONFIG_SYSTEM", ""}, {"XDG_CONFIG_HOME", "/git/config"},
		{"HOME", "/.config/git/config"}, {"HOME", "/.gitconfig"}, {"GIT_CONFIG_GLOBAL", ""},
	} {
		value, _ := g.Shell.Getenv(moved.variable)
		if _, set := g.eventEnv(moved.variable); set && value != "" {
			own = append(own, g.Path(value+moved.suffix))
		} else if value != "" && moved.variable != "HOME" {
			inherited = append(inherited, g.Path(value+moved.suffix))
		}
	}
	return slices.Concat(inherited, gitrepo.UserConfigFiles(g.Facts.Home), own)
}

// eventSettings returns what earlier calls have set, and then this call's overrides.
// A setting that may not have been made has an unknown value.
func (g *run) eventSettings() []gitrepo.Setting {
	var settings []gitrepo.Setting
	for _, scope := range [...]string{"", g.place().store} {
		for _, key := range g.collected(scope, "settings") {
			values := g.possible(scope, "setting "+key, word.Unknown)
			if len(values) > 1 {
				values[0] = word.Unknown
			}
			// An empty value first, so that the new one replaces a list.
			settings = append(settings, gitrepo.Setting{Key: key}, gitrepo.Setting{Key: key, Value: values[0]})
		}
	}
	return append(settings, g.overrides...)
}

// set records a setting for later calls. The scope is a repository's store, or "" for all of them.
func (g *run) set(scope, key, value string) {
	g.collect(scope, "settings", key)
	g.note(scope, "setting "+key, value, reliable)
	g.configured = nil
}
