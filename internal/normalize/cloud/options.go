package cloud

import (
	"slices"
	"strings"

	"github.com/caveat-gate/caveat/internal/normalize/files"
	"github.com/caveat-gate/caveat/internal/normalize/pack"
	"github.com/caveat-gate/caveat/internal/normalize/web"
	"github.com/caveat-gate/caveat/internal/normalize/word"
)

// maxNames is as many options as a question has room for.
const maxNames = 4

// readOptions reads what a cloud's thousands of options have in common. It conceals those that hold
// passwords, and sets the variable resource from those that name what is acted on.
// It binds the files that any argument names. A first word among its arguments, such as "beta", moves to the variable track.
func readOptions(in *pack.Invocation) {
	if operands := in.Parsed.Operands; len(operands) > 0 && slices.Contains(in.With, operands[0]) {
		in.Set("track", operands[0])
		in.Parsed.Operands = operands[1:]
	}
	var names []string
	for _, option := range in.Parsed.Options {
		name := strings.ToLower(strings.TrimLeft(option.Name, "-"))
		switch {
		case holdsPassword(name) && option.Unknown && len(option.Values) == 0 && option.Before < len(in.Parsed.Operands):
			web.Conceal(in.Call, in.Parsed.Operands[option.Before])
		case holdsPassword(name):
			web.Conceal(in.Call, option.Value())
		case namesResource(name) && len(option.Values) > 0:
			names = append(names, name+" "+strings.Join(option.Values, " "))
		}
	}
	for _, argument := range in.Expand("{operands} {values}") {
		if path := argument[strings.LastIndexByte(argument, '@')+1:]; word.Literal(path) && in.Host == nil {
			if info := in.Facts.Stat(in.Path(path)); info != nil && info.Mode().IsRegular() {
				files.Bind(in.Call, path)
			}
		}
	}
	followSwitch(in, "project")
	slices.Sort(names)
	in.Set("resource", strings.Join(names[:min(len(names), maxNames)], ", "))
}

func holdsPassword(name string) bool {
	return name == "value" || name == "cvv" || endsIn(name,
		"password", "passphrase", "secret-string", "secret-binary", "client-secret", "access-token", "auth-token", "sas-token",
		"private-key", "secret-key", "access-key", "account-key", "apikey", "api-key", "connection-string", "plaintext")
}

func namesResource(name string) bool {
	return name != "endpoint-url" && endsIn(name,
		"name", "names", "id", "ids", "arn", "identifier", "url", "bucket", "key", "group", "server", "cluster", "service",
		"scope", "target", "repository", "label", "sid")
}

func endsIn(name string, endings ...string) bool {
	return slices.ContainsFunc(endings, func(ending string) bool { return strings.HasSuffix(name, ending) })
}
