package unix

import (
	"slices"
	"strings"

	"github.com/caveat-gate/caveat/action"
	"github.com/caveat-gate/caveat/internal/normalize/argv"
	"github.com/caveat-gate/caveat/internal/normalize/call"
	"github.com/caveat-gate/caveat/internal/normalize/files"
	"github.com/caveat-gate/caveat/internal/normalize/word"
)

var (
	gateGrammar      = argv.Grammar{Options: "--dir=, --home=, -h --help"}
	calibrateGrammar = argv.Grammar{Options: "--plot="}
	stepGrammar      = argv.Grammar{Options: "--wait=", StopAtOperand: true}
)

// gate judges an agent's use of caveat itself. It is code, so that no pack can loosen it, and it
// lists what is harmless, so that a new command is refused until it is listed.
func gate(c *call.Call) {
	// What caveat exec runs is the agent's act all the same.
	if len(c.Args) > 2 && c.Args[0] == "exec" {
		if step := stepGrammar.Parse(c.Args[1:]); step.Understood() && len(step.Operands) > 0 {
			c.Exec(call.Child{Args: step.Operands})
			return
		}
	}
	args := gateGrammar.Parse(c.Args)
	if len(args.Operands) == 0 && args.Understood() || len(c.Args) == 1 && (c.Args[0] == "--version" || c.Args[0] == "-v") {
		return
	}
	command := word.Unknown
	if len(args.Operands) > 0 && !slices.ContainsFunc(args.Options, func(o argv.Option) bool { return o.Unknown && o.Before == 0 }) {
		command = args.Operands[0]
	}
	if (command == "key" || command == "pack" || command == "pins" || command == "policy" || command == "quarantine") && len(args.Operands) > 1 {
		// An unknown option could take the next word as its value, and leave a later one as the subcommand.
		if command += " "; slices.ContainsFunc(args.Options, func(o argv.Option) bool { return o.Unknown && o.Before == 1 }) {
			command += word.Unknown
		} else {
			command += args.Operands[1]
		}
	}
	if slices.ContainsFunc(c.Args, func(arg string) bool { return strings.HasPrefix(arg, "--url") }) && command != "explain" {
		command += " --url" // it would send a request
	}
	switch command {
	case "graph", "threat", "explain", "log", "show", "verify", "doctor", "approvals", "replay", "help", "version", "completion", "checkpoint", "demo",
		"key", "pack", "pack test", "pins", "policy", "policy check", "policy schema", "quarantine":
	case "calibrate":
		for _, option := range calibrateGrammar.Parse(c.Args).Options {
			if option.Name == "--plot" {
				files.Write(c, option.Value(), files.Replace, word.Data)
			}
		}
	case "export":
		for _, path := range args.Operands[1:] {
			files.Write(c, path, files.Replace, word.Data)
		}
	default:
		if len(c.Args) == 2 && args.Has("--help") {
			return
		}
		c.Do(action.Action{
			Category: action.PolicyDegradation, System: "caveat", Operation: command, Traits: []action.Trait{action.OwnGate},
			Summary: "runs caveat " + command + ", which only a person may do",
		})
	}
}
