package ssh

import (
	"cmp"
	"slices"
	"strings"

	"github.com/caveat-gate/caveat/internal/normalize/argv"
	"github.com/caveat-gate/caveat/internal/normalize/call"
	"github.com/caveat-gate/caveat/internal/normalize/files"
	"github.com/caveat-gate/caveat/internal/normalize/word"
)

// settings holds the values of each keyword of ssh_config, in lower case. As in ssh, the first one wins.
type settings map[string][]string

func (s settings) add(key, value string) { s[key] = append(s[key], value) }

func (s settings) first(key string) string { return append(s[key], "")[0] }

// configure gathers the settings for the destination, from the command line and then the config file.
func configure(c *call.Call, args *argv.Args) settings {
	s := settings{}
	for _, option := range args.Options {
		if key := keywordOf(option.Name); key != "" {
			s.add(key, option.Value())
		} else if option.Name == "-o" {
			s.add(cutSetting(option.Value()))
		} else if option.Name == "-g" {
			s.add("gatewayports", "yes")
		}
	}
	alias, isURL := strings.CutPrefix(args.Operands[0], "ssh://")
	if at := strings.LastIndexByte(alias, '@'); at >= 0 {
		s.add("user", alias[:at])
		alias = alias[at+1:]
	}
	if name, port, ok := strings.Cut(alias, ":"); ok && isURL {
		s.add("port", port)
		alias = name
	}
	if file, ok := args.Value("-F"); ok {
		text, _ := files.Load(c, file)
		s.read(text, alias, nil)
	} else if text, err := c.Facts.Read(c.Facts.Home + "/.ssh/config"); err == nil && c.Host == nil {
		// The user's own proxies and tunnels are not the agent's doing.
		s.read(text, alias, []string{"hostname", "user", "port", "proxyjump", "remotecommand"})
	}
	s["hostname"] = []string{strings.ToLower(strings.ReplaceAll(append(s["hostname"], alias)[0], "%h", alias))}
	c.Bind("ssh:"+strings.ToLower(alias), s.destination()+":"+cmp.Or(s.first("port"), "22"))
	return s
}

func keywordOf(option string) string {
	switch option {
	case "-l":
		return "user"
	case "-p":
		return "port"
	case "-J":
		return "proxyjump"
	case "-R":
		return "remoteforward"
	case "-L":
		return "localforward"
	case "-D":
		return "dynamicforward"
	case "-w":
		return "tunnel"
	}
	return ""
}

// cutSetting splits "Keyword value" or "Keyword=value".
func cutSetting(line string) (key, value string) {
	line = strings.TrimSpace(line)
	end := strings.IndexAny(line+" ", " \t=")
	return strings.ToLower(line[:end]), strings.TrimLeft(line[end:], " \t=")
}

// read adds the settings of a config file that could apply to the alias, or only those of some keywords.
func (s settings) read(text, alias string, only []string) {
	applies := true
	for line := range strings.Lines(strings.TrimPrefix(text, "\uFEFF")) {
		switch key, value := cutSetting(line); {
		case key == "host":
			patterns := strings.Fields(value)
			fits := func(pattern string) bool { return word.Match(word.Glob(pattern), alias) }
			applies = slices.ContainsFunc(patterns, fits) && !slices.ContainsFunc(patterns, func(p string) bool { return p[0] == '!' && fits(p[1:]) })
		case key == "match":
			applies = only == nil
			if _, command, ok := strings.Cut(value, "exec "); ok && applies {
				s.add("match exec", strings.Trim(command, `" `))
			}
		case applies && (only == nil || slices.Contains(only, key)):
			s.add(key, value)
		}
	}
}

func (s settings) destination() string {
	return strings.TrimPrefix(s.first("user")+"@", "@") + s.first("hostname")
}

// host returns where the command runs, or nil for this machine. Another port on this machine can
// lead anywhere, through a tunnel.
func (s settings) host(c *call.Call) *call.Host {
	direct := s["proxyjump"] == nil && s["proxycommand"] == nil && (s["port"] == nil || s.first("port") == "22")
	if c.Host == nil && direct && c.Loopback(s.first("hostname")) {
		return nil
	}
	return &call.Host{Name: s.first("hostname")}
}
