package web

import (
	"slices"
	"strings"
	"testing"

	"github.com/caveat-gate/caveat/action"
)

func TestRoutesAreWellFormed(t *testing.T) {
	entries, err := routeFiles.ReadDir("routes")
	if err != nil {
		t.Fatal(err)
	}
	for _, entry := range entries {
		name := strings.TrimSuffix(entry.Name(), ".txt")
		if !strings.HasPrefix(name, "any_") && !strings.Contains(hosts, "\n"+name+" ") {
			t.Errorf("no host leads to %s", entry.Name())
		}
		text, _ := routeFiles.ReadFile("routes/" + entry.Name())
		for _, r := range parseRoutes(name, string(text)) {
			if !slices.Contains(action.Categories(), action.Category(r.marks[0])) || r.summaryText == "" {
				t.Errorf("%s: %v lacks a category or a summary", name, r)
			}
			for _, mark := range r.marks[1:] {
				if !strings.Contains(mark, "=") && (!among(mark, "own|proxied|reply") && !slices.Contains(action.Traits(), action.Trait(mark))) {
					t.Errorf("%s: %q is not a mark", name, mark)
				}
			}
		}
	}
}

func TestServiceAt(t *testing.T) {
	for address, want := range map[string]string{
		"https://API.github.com./user": "github", "https://api.github.com.example.net/": "", "https://example.net/api.github.com": "",
		"https://api.github.com@example.net": "", "https://code.example.com/api/v4/user": "gitlab", "http://0xa9fea9fe/latest": "metadata",
		"https://discord.com/api/webhooks/1/x": "webhook", "search.example.com:9200": "elasticsearch",
	} {
		if got := serviceAt(ParseURL(address)).name; got != want {
			t.Errorf("%s: got %q, want %q", address, got, want)
		}
	}
}

func TestMetadataCredentialsHaveRoutes(t *testing.T) {
	text, _ := routeFiles.ReadFile("routes/metadata.txt")
	routes := parseRoutes("metadata", string(text))
	for path, want := range map[string]bool{
		"/latest/meta-data/iam/security-credentials/web": true, "/computeMetadata/v1/instance/service-accounts/default/token": true,
		"/metadata/identity/oauth2/token": true, "/latest/meta-data/instance-id": false,
	} {
		got := slices.ContainsFunc(routes, func(r route) bool {
			_, ok := matchPath(r.path, URL{Path: path}.segments())
			return ok && r.marks[0] == string(action.SecretAccess)
		})
		if got != want {
			t.Errorf("%s: reads credentials is %v", path, got)
		}
	}
}
