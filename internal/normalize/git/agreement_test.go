package git_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/caveat-gate/caveat/internal/gatetest"
)

// The real git says what a push would do, as a dry run to bare repositories beside the project.
func TestPushesAgreeWithGit(t *testing.T) {
	p := gatetest.New(t)
	for _, remote := range []string{"origin", "mirror"} {
		p.Git("init", "--bare", "../"+remote)
		p.Git("remote", "set-url", remote, p.Home+"/"+remote)
		p.Git("push", remote, "main", "main:old")
	}
	p.Git("switch", "-c", "topic", "origin/main")
	p.Git("symbolic-ref", "refs/heads/link", "refs/heads/main")
	p.Git("config", "push.default", "current")
	for line := range strings.Lines(`push
		push mirror
		push origin HEAD
		push origin @:x feature:heads/old v0.1:z
		push origin link
		push origin tag v0.1 topic
		push origin topic:old
		push origin -d old
		push --tags
		push --tags origin feature
		push origin refs/heads/f*:refs/heads/copy/*
		push origin origin/old:refs/heads/new
		-c push.default=upstream push
		-c push.default=upstream push origin topic
		-c push.default=upstream push origin HEAD
		-c push.default=upstream push origin +topic
		-c remote.pushDefault=mirror push
		-c remote.pushDefault=origin -c branch.topic.pushRemote=mirror push
		-c remote.origin.push=HEAD:refs/for/main push
		-c remote.origin.push=refs/heads/*:refs/heads/mine/* push origin feature
		-c remote.origin.push=refs/heads/topic:refs/heads/main push origin HEAD
		-c remote.origin.push=refs/heads/topic:refs/heads/main push origin topic
		-c remote.origin.push=topic:main push origin topic
		-c remote.origin.pushurl=../mirror push`) {
		args := strings.Fields(line)
		var got, want []string
		to := ""
		for report := range strings.Lines(p.Git(append(args, "--dry-run", "--porcelain")...)) {
			if address, ok := strings.CutPrefix(strings.TrimSpace(report), "To "); ok {
				to = strings.Replace(address, "..", p.Home, 1)
			} else if fields := strings.Split(report, "\t"); len(fields) == 3 {
				_, ref, _ := strings.Cut(fields[1], ":")
				want = append(want, to+"#"+ref)
			}
		}
		for _, each := range p.Explain("git '" + strings.Join(args, "' '") + "'").Act.Actions {
			if each.Operation == "push" {
				got = append(got, each.Target)
			}
		}
		slices.Sort(want)
		if slices.Sort(got); len(want) == 0 || !slices.Equal(got, want) {
			t.Errorf("git %s:\n got %q\nwant %q", args, got, want)
		}
	}
}

// A clean is held exactly when the real git, in a dry run, would remove the one file that matters.
func TestCleansAgreeWithGit(t *testing.T) {
	for _, precious := range []string{"notes.md", "src/notes.md", "ideas/deep/notes.md", "src/.env", "ideas/.env"} {
		p := gatetest.New(t)
		p.Git("add", "-f", ".env", "src/draft.py")
		p.Write(precious, "KEY=work\n")
		for line := range strings.Lines(`clean
			clean -d
			clean -x
			clean -X src
			clean -dx
			clean -dX
			clean ideas
			clean -x ideas/deep
			clean *.md
			clean -d :!src
			clean -d -e *.md
			clean -dX -e *.md
			clean -dx -e .env
			clean -d -e !.env
			-C src clean -x
			-C k8s clean -d :/`) {
			args := strings.Fields(line)
			want := false
			for report := range strings.Lines(p.Git(append(args, "-n")...)) {
				removed := strings.TrimPrefix(strings.TrimPrefix(strings.TrimSpace(report), "Would remove "), "../")
				want = want || strings.HasPrefix(precious, removed) || args[0] == "-C" && precious == args[1]+"/"+removed
			}
			if held := !p.Explain("git '" + strings.Join(args, "' '") + "' -f").Decision.Proceeds(); held != want {
				t.Errorf("with %s, git %s: held is %v", precious, args, held)
			}
		}
	}
}
