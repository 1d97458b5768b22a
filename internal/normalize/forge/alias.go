package forge

import (
	"slices"
	"strconv"
	"strings"

	"github.com/caveat-gate/caveat/internal/normalize/call"
	"github.com/caveat-gate/caveat/internal/normalize/guess"
	"github.com/caveat-gate/caveat/internal/normalize/pack"
)

const noteAlias = "forge.alias."

// setAlias tells later calls of the event about "gh alias set NAME EXPANSION".
func setAlias(in *pack.Invocation) {
	operands := in.Operands()
	if len(operands) < 2 {
		return
	}
	expansion := operands[1]
	if expansion == "-" {
		expansion = in.Stdin
	}
	if in.Parsed.On("--shell") {
		expansion = "!" + strings.TrimPrefix(expansion, "!")
	}
	in.Note(noteAlias+operands[0], expansion)
}

// alias judges a first word that is not gh's own, given the alias that the settings have for it, if any.
// Without one it is an extension.
func alias(in *pack.Invocation) {
	name := in.Words()[0]
	expansions := in.With
	if expansion, ok := in.Noted(noteAlias + name); ok {
		expansions = append(expansions, expansion)
	}
	if len(expansions) == 0 {
		guess.Judge(in.Call)
		return
	}
	rest := in.Args[slices.Index(in.Args, name)+1:]
	for _, expansion := range expansions {
		if text, shell := strings.CutPrefix(expansion, "!"); shell {
			in.Script(text, call.Child{Args: append([]string{"--"}, rest...)})
			continue
		}
		// gh puts its arguments in place of $1 and so on, and appends those that are left.
		used := 0
		for used < len(rest) && strings.Contains(expansion, "$"+strconv.Itoa(used+1)) {
			used++
		}
		in.Script(in.Name+" "+expansion+` "${@:`+strconv.Itoa(used+1)+`}"`, call.Child{Args: append([]string{in.Name}, rest...)})
	}
}
