package task

import (
	"path"
	"slices"
	"strings"

	"github.com/caveat-gate/caveat/internal/normalize/call"
	"github.com/caveat-gate/caveat/internal/normalize/pack"
	"github.com/caveat-gate/caveat/internal/normalize/word"
)

// packageExec judges npx and its kin by the program that they start.
func packageExec(in *pack.Invocation) {
	command, packages := slices.Clone(in.Operands()), in.Parsed.Values("--package")
	if len(packages) == 0 && len(command) > 0 && !in.Parsed.Has("--shell-mode") {
		packages = []string{command[0]}
		command[0] = binaryOf(command[0])
	}
	if slices.ContainsFunc(packages, func(spec string) bool { return fromNetwork(in.Call, spec) }) {
		in.Downloaded()
	}
	for _, text := range in.Parsed.Values("--call") {
		command = []string{"sh", "-c", text}
	}
	if in.Parsed.Has("--shell-mode") {
		command = []string{"sh", "-c", strings.Join(command, " ")}
	}
	switch _, spans := spansWorkspaces(in); {
	case len(command) == 0:
		in.Exec(call.Child{Args: []string{"sh"}})
	case spans || in.Parsed.Has("--workspace-root"):
		execInEach(in.Call, chosenProjects(in), startDir(in), command)
	case in.Parsed.Has("--prefix"): // it only says where the packages are
		in.Exec(call.Child{Args: command})
	default:
		in.Exec(call.Child{Args: command, Dir: startDir(in)})
		// The program's own step has its arguments, in their canonical spelling.
		if !in.Parsed.Has("--call", "--shell-mode") {
			in.Parsed.Operands = in.Parsed.Operands[:len(in.Words())+1]
		}
	}
}

// fromNetwork reports whether a package is fetched from an address or a repository, and not from a registry.
func fromNetwork(c *call.Call, spec string) bool {
	for _, scheme := range [...]string{"http://", "https://", "git://", "git+", "git@", "github:", "gitlab:", "bitbucket:", "gist:"} {
		if strings.HasPrefix(spec, scheme) || strings.Contains(spec, "@"+scheme) {
			return true
		}
	}
	// user/repo is short for GitHub.
	owner, _, slashed := strings.Cut(spec, "/")
	return slashed && strings.Count(spec, "/") == 1 && word.Known(owner) && owner != "" && !strings.ContainsAny(owner[:1], "@.~") &&
		!strings.Contains(owner, "@npm:") && !exists(c, within(c, c.Dir, owner))
}

// binaryOf returns the program that a package specifier, such as @scope/name@1.2, provides.
func binaryOf(spec string) string {
	if _, actual, aliased := strings.Cut(spec, "@npm:"); aliased {
		spec = actual
	}
	if spec == "" || strings.ContainsAny(spec[:1], "./") {
		return spec
	}
	name, _, _ := strings.Cut(spec[1:], "@")
	name = spec[:1] + name
	if _, rest, ok := strings.Cut(renamed, " "+name+"="); ok {
		return rest[:strings.IndexAny(rest, " \n")]
	}
	scope, base, scoped := strings.Cut(name, "/")
	switch {
	case !scoped || scope[0] != '@':
		return name
	case base == "cli":
		return scope[1:]
	}
	return path.Base(base)
}

// renamed lists the packages whose program is named neither after them nor, for @scope/cli, after their scope.
const renamed = ` typescript=tsc netlify-cli=netlify firebase-tools=firebase aws-cdk=cdk cdktf-cli=cdktf eas-cli=eas expo-cli=expo
 dotenv-cli=dotenv sequelize-cli=sequelize snyk-cli=snyk gatsby-cli=gatsby hexo-cli=hexo trash-cli=trash serverless-cli=serverless
 @angular/cli=ng @changesets/cli=changeset @sentry/cli=sentry-cli @nestjs/cli=nest @vue/cli=vue @playwright/test=playwright
 @aws-amplify/cli=amplify @azure/static-web-apps-cli=swa @mikro-orm/cli=mikro-orm @salesforce/cli=sf @typescript/native-preview=tsgo
 @anthropic-ai/claude-code=claude @google/gemini-cli=gemini @github/copilot=copilot opencode-ai=opencode @docusaurus/core=docusaurus
`
