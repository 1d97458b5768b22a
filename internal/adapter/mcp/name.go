package mcp

import (
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/caveat-gate/caveat/internal/adapter/mcp/wire"
	"github.com/caveat-gate/caveat/internal/secret"
	"github.com/caveat-gate/caveat/internal/store"
)

// nameOf names a server after its address, which a person chose. What a server calls itself could borrow another's trust.
func nameOf(address wire.Address) string {
	if parsed, err := wire.ParseURL(address.URL); err == nil {
		return parsed.Hostname()
	} else if len(address.Command) == 0 {
		return Name
	}
	program := path.Base(address.Command[0])
	switch strings.TrimRight(program, "0123456789.") {
	case "npx", "bunx", "pnpx", "pnpm", "npm", "yarn", "uvx", "uv", "pipx", "node", "bun", "deno", "tsx", "python", "ruby", "docker", "podman", "go", "java", "dotnet":
	default:
		return program
	}
	operands := operandsOf(address.Command[1:])
	if len(operands) == 0 {
		return program
	}
	// A launcher's options may take values, which look like operands.
	at := slices.IndexFunc(operands, func(arg string) bool { return strings.Contains(arg, "mcp") || strings.Contains(arg, "server") })
	return packageName(operands[max(at, 0)])
}

// operandsOf returns the arguments that could name a package, an image or a script.
func operandsOf(args []string) (operands []string) {
	for i, arg := range args {
		switch {
		case i > 0 && slices.Contains([]string{"-e", "--env", "-v", "--volume", "--name", "--directory", "-c"}, args[i-1]):
		case arg == "", arg[0] == '-', arg == "run", arg == "exec", arg == "dlx", strings.ContainsAny(arg, "= "), strings.Contains(arg, "://"), secret.Within(arg):
		default:
			operands = append(operands, arg)
		}
	}
	return operands
}

// packageName shortens "@acme/notes-mcp@1.2", "ghcr.io/acme/notes-mcp:1" and "/opt/notes-mcp/dist/index.js" alike.
func packageName(operand string) string {
	parts := strings.Split(operand, "/")
	for i, part := range slices.Backward(parts) {
		name, _, _ := strings.Cut(strings.TrimPrefix(part, "@"), "@")
		name, _, _ = strings.Cut(name, ":")
		switch name = strings.TrimSuffix(name, path.Ext(name)); name {
		case "", ".", "index", "cli", "main", "server", "mcp", "dist", "build", "bin", "lib", "src":
			if i > 0 {
				continue
			}
		}
		if name != "" && name != "." {
			return name
		}
	}
	return path.Base(operand)
}

// identityOf stands for a server in its pins. The same relative path is another server in another directory.
func identityOf(address wire.Address) string {
	parts := []string{address.URL}
	for _, arg := range address.Command {
		if _, err := os.Stat(arg); err == nil {
			arg, _ = filepath.Abs(arg) // it fails only without a working directory
		}
		parts = append(parts, arg)
	}
	return store.Name(parts...)
}
