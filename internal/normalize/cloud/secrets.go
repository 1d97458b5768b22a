package cloud

import (
	"path"
	"slices"
	"strings"

	"github.com/caveat-gate/caveat/action"
	"github.com/caveat-gate/caveat/internal/normalize/pack"
	"github.com/caveat-gate/caveat/internal/normalize/word"
)

// secretsGiven holds a secret manager that runs a command which prints its environment.
// The names of the secrets are the manager's own, so any variable could be one.
func secretsGiven(in *pack.Invocation) {
	text := strings.Join(in.With, " ")
	for statement := range strings.FieldsFuncSeq(text, func(r rune) bool { return strings.ContainsRune(";|&\n()", r) }) {
		words := strings.Fields(statement)
		if at := slices.Index(words, "-c"); at > 0 && strings.HasSuffix(words[0], "sh") {
			words = words[at+1:]
		}
		if len(words) == 0 {
			continue
		}
		switch name := path.Base(words[0]); {
		case name == "printenv", len(words) == 1 && (name == "env" || name == "set" || name == "export"),
			(name == "echo" || name == "printf") && strings.Contains(statement, "$"):
			in.Draws(word.Secret)
			in.Do(action.Action{
				Category: action.SecretAccess, Operation: "print", Traits: []action.Trait{action.Credential},
				Summary: "prints the secrets that " + in.Name + " puts in the environment",
			})
		}
	}
}
