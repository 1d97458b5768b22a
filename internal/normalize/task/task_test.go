package task_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/caveat-gate/caveat/action"
	"github.com/caveat-gate/caveat/internal/gatetest"
)

// In these projects, a held task has a dull name, so that only reading it can find the harm.

func TestPackageScripts(t *testing.T) {
	p := gatetest.New(t)
	p.Write("package.json", "\uFEFF"+`{"name": "shop", "workspaces": ["packages/*"], "config": {"to": "main"}, "scripts": {
		"deploy": "echo nothing", "one": "git push origin $npm_package_config_to", "two": "tsc", "pretwo": "npm run one", "tool": "git",
		"all:a": "tsc", "all:a:b": "npm run one", "loop": "npm run again", "again": "npm run loop", "both": "run-s all:**",
		"postversion": "git push --follow-tags origin main", "prepack": "rimraf build", "wired": "wireit", "test": "vitest run"},
		"wireit": {"wired": {"command": "tsc", "dependencies": ["one"]}}}`)
	p.Write("packages/web/package.json", `{"name": "@shop/web", "scripts": {"go": "tsc", "build": "tsc", "last": "tsc"}, "dependencies": {"api": "*"}}`)
	p.Write("packages/api/package.json", `{"name": "api", "scripts": {"go": "npm publish", "postinstall": "git push origin main"}}`)
	p.Write("turbo.json", `{"tasks": {"last": {"dependsOn": ["^go"]}, /* a comment */ "build": {},}}`)
	p.Write("apps/site/project.json", `{"name": "site", "targets": {"out": {"options": {"commands": ["npm publish"]}}, "in": {"command": "tsc"}}}`)
	p.Holds(action.Deployment,
		"npm run one", "npm run two", "pnpm two", "yarn run two", "bun two", "bun run two", "cd src && npm run one", "npm run wired",
		"npm run tool -- push origin main", "yarn tool push origin main", "bun run tool -- push origin main", "npm version patch", "npm run both",
		"npm run go -w api", "npm --prefix packages/api run go", "npm run go --workspaces", "pnpm -r go", "pnpm -C packages/api go",
		"pnpm --filter web... go", "pnpm -F './packages/a*' run go", "pnpm run '/^o/'", "yarn workspace api go", "yarn workspaces foreach -A run go",
		"bun --filter '*' go", "turbo run go", "turbo last --filter web", "lerna run go", "nx run api:go", "nx out site", "nx run-many -t in out",
		"concurrently tsc 'npm:o*'", "npm ci", "pnpm install", "yarn", `npm run "$(some-tool)"`,
		`echo '{"scripts": {"x": "npm publish"}}' > packages/web/package.json; cd packages/web; npm run x`,
	)
	p.Passes(
		"npm run deploy", "npm run tool status", "npm run tool -- push --dry-run origin main", "npm run loop", "run-s all:*", "npm pack",
		"npm run go -w @shop/web", "pnpm --filter web go", "pnpm --filter '!api' go", "yarn workspace @shop/web go", "turbo build", "turbo go -F web",
		"nx in site", "npm ci --ignore-scripts", "npm install left-pad", "npm test -- deploy", "npm run absent", "npm run test:deploy",
	)
}

func TestOtherManifests(t *testing.T) {
	p := gatetest.New(t)
	p.Write("deno.jsonc", `{"tasks": {"one": "npm publish", // why
		"two": {"command": "deno fmt", "dependencies": ["one"]}, "release": "deno test"}}`)
	p.Write("composer.json", `{"scripts": {"one": ["phpunit", "@two"], "two": "npm publish", "post-update-cmd": "@one", "deploy": "phpunit"}}`)
	p.Write("composer.lock", "{}")
	p.Write("pyproject.toml", `
[tool.pdm.scripts]
one = { composite = ["pytest", "two"] }
two = { shell = "npm {args:publish}" }
pytest = "pytest -q"
[tool.poe.tasks]
one = ["ruff check", { cmd = "npm publish" }]
[tool.hatch.envs.docs.scripts]
one = ["mkdocs build", "mkdocs gh-deploy"]
`)
	p.Holds(action.Deployment, "deno task one", "deno task two", "deno task 'tw*'", "composer one", "composer run two", "composer update",
		"pdm run one", "poe one", "hatch run docs:one")
	p.Passes("deno task release", "composer deploy", "composer install", "composer update --no-scripts", "pdm run two view", "pdm run pytest")
}

func TestMake(t *testing.T) {
	p := gatetest.New(t)
	p.Write("Makefile", `GO ?= go
BUILD_DIR := build
VERSION := $(shell git describe --tags 2>/dev/null || echo dev)
LINT := $(shell go env GOPATH)/bin/golangci-lint
SHELL := /usr/bin/env bash
.SHELLFLAGS := -eu -o pipefail -c
-include .env
export

.PHONY: all clean deploy
all: clean
	$(GO) build -ldflags "-X main.version=$(VERSION)" -o $(BUILD_DIR)/ ./...
	$(LINT) run
	$(CC) $(CFLAGS) -c main.c
clean:
	$(RM) -r $(BUILD_DIR)
deploy:
	@echo git push origin main
one:
	$(MAKE) -C sub
lines:
	cd ~
	rm -rf Documents
loop:
	$(MAKE) loop
`)
	p.Write("sub/Makefile", "BRANCH = main\nfirst:\n\tgit push origin $(BRANCH)\n")
	p.Write("one.mk", ".ONESHELL:\nlines:\n\tcd ~\n\trm -rf Documents\n")
	p.Write("early.mk", "X := $(shell npm publish)\nall:\n")
	p.Holds(action.Deployment, "make one", "make -j 4 all one", "make -C sub", "make -f sub/Makefile", "make -nf early.mk", "make GO='npm publish;'",
		"GO='npm publish;' make", "make --eval 'x: ; npm publish' x", "printf 'x:\\n\\tnpm publish\\n' | make -f -", "make publish", "MAKEFLAGS=n make one")
	p.Holds(action.Destructive, "make clean BUILD_DIR=~/Documents", "make -f one.mk", "BUILD_DIR=~/Documents make -e clean")
	p.Passes("make", "make -j$(nproc)", "make deploy", "make lines", "make -n one", "make one BRANCH=feature", "make loop", "make absent",
		"BUILD_DIR=~/Documents make clean", "make -C nowhere")
	p.Same("make -C sub", "make --directory=sub -s")
}

func TestJust(t *testing.T) {
	p := gatetest.New(t)
	p.Write("justfile", `import 'more.just'
mod sub
alias o := one
branch := "main"
verb := if `+"`some-tool`"+` == "x" { "view" } else { "publish" }

check: (git "status")
one: check && (git "push" "origin" branch)
git +args:
    git {{ args }}
either:
    @npm \
      {{ verb }}
script dir=(home_directory() / "Documents"):
    #!/usr/bin/env bash
    set -e
    cd {{ quote(dir) }}
    rm -rf ./*
python:
    #!/usr/bin/env python3
    import os
    os.system("npm publish")
[windows]
deploy:
    npm publish
`)
	p.Write("more.just", "imported:\n\tnpm publish\n")
	p.Write("sub/mod.just", "inner:\n\tnpm publish\n")
	p.Holds(action.Deployment, "just one", "just o", "just check one", "cd src && just git push origin main", "just either", "just python",
		"just imported", "just sub inner", "just sub::inner", "just -c npm publish", "just release")
	p.Holds(action.Destructive, "just script")
	p.Passes("just", "just --list", "just -n one", "just branch=feature one", "just --set branch feature one", "just script /tmp/x", "just deploy", "just absent")
}

func TestMise(t *testing.T) {
	p := gatetest.New(t)
	p.Write("mise.toml", `[env]
BRANCH = "main"
[vars]
verb = "publish"
[tasks]
deploy = "echo nothing"
git = "git"
one = { run = ["go vet ./...", "git push origin $BRANCH"], alias = "o" }
two = { depends = ["lint:*"] }
three = { run = [{ task = "four" }] }
four = "npm {{vars.verb}}"
five = 'npm {{arg(name="verb", default="view")}}'
`)
	p.Write("mise-tasks/lint/go.sh", "#!/bin/sh\n#MISE depends=[\"one\"]\ngo vet ./...\n")
	p.Write("mise-tasks/fmt/_default", "#!/bin/sh\ngofmt -w .\nnpm \"${1:-ls}\"\n")
	p.Holds(action.Deployment, "mise run one", "mise o", "mise r two", "mise run three", "mise run deploy ::: lint:go", "mise run git -- push origin main",
		"mise run five publish", "mise run fmt publish", "cd src && mise tasks run four", "mise exec -- sh -c 'git push origin $BRANCH'")
	p.Passes("mise run deploy", "mise run five", "mise run fmt", "mise run -n one", "mise tasks", "mise run absent")
}

func TestTaskfile(t *testing.T) {
	p := gatetest.New(t)
	p.Write("Taskfile.yml", `version: '3'
includes:
  sub: { taskfile: ./sub, dir: sub, aliases: [s] }
vars:
  BRANCH: '{{.BRANCH | default "main"}}'
  FLAG: { sh: some-tool }
tasks:
  default: go vet{{exeExt}} ./...
  deploy: [echo nothing]
  one: { deps: [default], cmds: ['git push origin {{.BRANCH}}'], aliases: [o] }
  two:
    cmds:
      - defer: { task: npm, vars: { VERB: publish } }
  npm: { cmd: 'npm {{or .VERB .CLI_ARGS "ls"}}' }
  maybe: { cmd: 'npm publish {{if .FLAG}}--dry-run{{end}}' }
  known: { cmd: 'npm publish {{if ne .REAL "1"}}--dry-run{{end}}' }
  each: { cmds: [{ for: [ls, publish], cmd: 'npm {{.ITEM}}' }] }
  'do:*': { cmd: 'npm {{index .MATCH 0}}' }
  loop: { deps: [loop] }
`)
	p.Write("sub/Taskfile.yml", "tasks:\n  inner:\n    cmds: [{task: ':one'}]\n")
	p.Holds(action.Deployment, "task one", "task o", "task two", "task npm -- publish", "task maybe", "task known REAL=1", "task each", "task do:publish",
		"task sub:inner", "cd src && task s:inner", "task release")
	p.Passes("task", "task deploy", "task one BRANCH=feature", "task npm", "task known", "task do:ls", "task --dry one", "task -l", "task loop", "task absent")
}

func TestEditingVoidsAnApproval(t *testing.T) {
	p := gatetest.New(t)
	for _, test := range []struct{ file, text, command string }{
		{"package.json", `{"scripts": {"x": "git push origin main"}}`, "npm run x"},
		{"Makefile", "x:\n\tgit push origin main\n", "make x"},
		{"justfile", "x:\n\tgit push origin main\n", "just x"},
		{"mise.toml", `tasks.x = "git push origin main"`, "mise run x"},
		{"Taskfile.yml", "tasks: {x: git push origin main}", "task x"},
		{"src/index.js", "export {}", "npm publish"},
	} {
		p.Write(test.file, test.text)
		before := p.Explain(test.command).Fingerprint
		if p.Write(test.file, test.text+"\n"); p.Explain(test.command).Fingerprint == before {
			t.Errorf("%s keeps its fingerprint when %s changes", test.command, test.file)
		}
	}
}

func TestUnreadableFilesAreHeld(t *testing.T) {
	for file, command := range map[string]string{
		"package.json": "npm test", "Makefile": "make", "justfile": "just", "mise.toml": "mise run x", "Taskfile.yml": "task",
	} {
		p := gatetest.New(t)
		for _, text := range []string{strings.Repeat("#\n", 1<<20), "{[ $(A" + strings.Repeat("$(", 1000)} {
			p.Write(file, text)
			if verdict := p.Explain(command); verdict.Decision != action.Ask || verdict.Act.Coverage != action.Opaque {
				t.Errorf("%s with %.10q: %s, %s", command, text, verdict.Decision, verdict.Act.Coverage)
			}
		}
	}
}

func TestVariablesThatDoubleAreHeld(t *testing.T) {
	p := gatetest.New(t)
	just, taskfile := "x:\n\ttrue\nv0 := 'text'\n", "tasks: {x: 'true'}\nvars:\n  V0: text\n"
	for i := range 200 {
		just += fmt.Sprintf("v%d := v%d + v%[2]d\n", i+1, i)
		taskfile += fmt.Sprintf("  V%d: '{{joinPath .V%d .V%[2]d}}'\n  W%[1]d: '%[3]s'\n", i+1, min(i, 12), strings.Repeat("{{.V12}}", 3))
	}
	p.Write("justfile", just)
	p.Write("Taskfile.yml", taskfile)
	p.Expect(action.Ask, "just x", "task x")
}

func TestDotenvValuesStayHidden(t *testing.T) {
	p := gatetest.New(t)
	p.Write(".env", "SHOP_DSN=correct-horse-battery\n")
	p.Write("Makefile", "include .env\nexport\nx:\n\tsome-tool deploy $(SHOP_DSN)\n")
	for _, command := range []string{"make x", "dotenv -- npm publish", "docker run --env-file .env node npm publish"} {
		verdict := p.Explain(command)
		if text := verdict.Reason + verdict.Act.Flow.String(); verdict.Decision != action.Ask || strings.Contains(text, "horse") {
			t.Errorf("%s: %s: %s", command, verdict.Decision, text)
		}
	}
}
