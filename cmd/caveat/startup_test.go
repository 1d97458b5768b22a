package main

import (
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
)

// The hook is a fresh process before every tool call, so whatever the binary links is paid for each time.

const module = "github.com/caveat-gate/caveat"

func output(t *testing.T, cmd *exec.Cmd) string {
	t.Helper()
	text, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%v: %v\n%s", cmd, err, text)
	}
	return string(text)
}

func TestBinaryLinksNothingHeavy(t *testing.T) {
	never := []string{
		"encoding/gob", "github.com/modelcontextprotocol/go-sdk/mcp", "google.golang.org/protobuf/proto",
		"html/template", "mvdan.cc/sh/v3/interp", "testing",
	}
	// Libraries bring these along, but our own code has cheaper and stricter ways.
	notOurs := []string{"encoding/json", "text/template"}
	for line := range strings.Lines(output(t, exec.Command("go", "list", "-deps", "-f", `{{.ImportPath}} {{join .Imports " "}}`, "."))) {
		packages := strings.Fields(line)
		for _, imported := range packages[1:] {
			if slices.Contains(never, imported) || strings.HasPrefix(packages[0], module) && slices.Contains(notOurs, imported) {
				t.Errorf("%s imports %s", packages[0], imported)
			}
		}
	}
}

// The gate makes no network call to judge, and a program that embeds it should not pay for one.
func TestGateLinksNoHTTP(t *testing.T) {
	if slices.Contains(strings.Fields(output(t, exec.Command("go", "list", "-deps", module))), "net/http") {
		t.Error("the root package imports net/http")
	}
}

// Unlike time, the bytes that initialisation allocates hardly vary from run to run.
func TestStartUpAllocatesLittle(t *testing.T) {
	const totalBudget, ownBudget = 384 << 10, 4 << 10
	binary := filepath.Join(t.TempDir(), "caveat")
	output(t, exec.Command("go", "build", "-o", binary, "."))
	help := exec.Command(binary, "--help")
	help.Env = []string{"GODEBUG=inittrace=1"}
	trace := output(t, help)

	var total, own int
	for _, match := range regexp.MustCompile(`(?m)^init (\S+) .* (\d+) bytes`).FindAllStringSubmatch(trace, -1) {
		size, _ := strconv.Atoi(match[2])
		total += size
		if match[1] == "main" || strings.HasPrefix(match[1], module) {
			own += size
		}
	}
	if total == 0 || total > totalBudget || own > ownBudget {
		t.Errorf("initialisation allocates %d bytes, %d in caveat's packages; the budgets are %d and %d\n%s",
			total, own, totalBudget, ownBudget, trace)
	}
}
