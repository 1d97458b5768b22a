package gitrepo

import (
	"slices"
	"strings"
	"testing"
)

func TestConfigAgreesWithGit(t *testing.T) {
	s := newSandbox(t)
	s.write("../.gitconfig", "\uFEFF[Alias]\r\n\tUp = push  # a comment\r\n"+`
	long = "!f() { echo \"a;b\" \
		more; }; f" ; another
[Remote "Or\"ig.in"] url = x
	flag
[branch.Old]
	empty =
[include]
	path = ~/one
	path = missing
[includeIf "gitdir:repo/"]
	path = two
[includeIf "gitdir:~/other/"]
	path = never
[includeIf "gitdir/i:~/REPO/.git"]
	path = one
[includeIf "onbranch:ma*"]
	path = two
[includeIf "hasconfig:remote.*.url:https://example.com/**"]
	path = one
`)
	for _, name := range []string{"one", "two", "never"} {
		s.write("../"+name, "[from]\n"+name+" = a\\tb\n")
	}
	s.git("remote", "add", "origin", "https://example.com/acme/shop")
	config := s.open().Config()
	s.must(config.Err)
	var got, want []string
	for _, setting := range config.Settings {
		got = append(got, setting.Key+"\n"+setting.Value)
	}
	for line := range strings.SplitSeq(strings.TrimSuffix(s.git("config", "--list", "-z"), "\x00"), "\x00") {
		if !strings.Contains(line, "\n") {
			line += "\ntrue"
		}
		want = append(want, line)
	}
	if !slices.Equal(got, want) {
		t.Errorf("\n got %q\nwant %q", got, want)
	}

	for _, broken := range []string{"[include]\npath = .gitconfig\npath = .gitconfig\n", "[a]\nb = \"open\n", "[a\n"} {
		if s.write("../.gitconfig", broken); s.open().Config().Err == nil {
			t.Errorf("%q was read without an error", broken)
		}
	}
}

func TestPushURLsAgreeWithGit(t *testing.T) {
	s := newSandbox(t)
	s.write("../.gitconfig", `
[url "https://a.example/"]
	insteadOf = a:
[url "https://long.example/"]
	insteadOf = a:long/
[url "ssh://b.example/"]
	pushInsteadOf = b:
`)
	for name, settings := range map[string][]string{
		"plain": {"url", "a:x"}, "longest": {"url", "a:long/x"}, "pushed": {"url", "b:x"},
		"several": {"url", "a:x", "url", "a:y"}, "explicit": {"url", "b:x", "pushurl", "a:z", "pushurl", "b:z"},
	} {
		for pair := range slices.Chunk(settings, 2) {
			s.git("config", "--add", "remote."+name+"."+pair[0], pair[1])
		}
		r := s.open()
		s.same(name, r.Config().PushURLs(name), strings.Fields(s.git("remote", "get-url", "--push", "--all", name)))
		s.same(name, []string{r.RemoteURL(name)}, []string{s.git("remote", "get-url", name)})
	}
}

func TestNormalizeURL(t *testing.T) {
	for want, addresses := range map[string][]string{
		"github.com/acme/shop": {
			"git@github.com:acme/shop.git", "https://dev:p@ss@GitHub.com/acme/shop/", "ssh://git@github.com:22/acme/shop.git",
			"https://github.com/acme/shop.git/?token=x",
		},
		"example.com:2222/shop": {"ssh://example.com:2222/shop"},
		"/srv/shop.git":         {"/srv/shop.git/", "file:///srv/shop.git"},
		"../a:b":                {"../a:b"},
	} {
		for _, address := range addresses {
			if got := NormalizeURL(address); got != want {
				t.Errorf("%s: got %s, want %s", address, got, want)
			}
		}
	}
}

func FuzzConfig(f *testing.F) {
	f.Add("[a \"b\\\"\"]\nc = \"d\" \\\n e ; f\n")
	f.Fuzz(func(t *testing.T, text string) {
		settings, _ := parseConfig(text)
		for _, setting := range settings {
			if strings.Contains(setting.Key, "\n") {
				t.Errorf("the key %q spans lines", setting.Key)
			}
		}
		wildmatch(text, "a/b")
	})
}
