package web_test

import (
	"testing"

	"github.com/caveat-gate/caveat/internal/gatetest"
)

func TestWhichServiceAnswers(t *testing.T) {
	p := gatetest.New(t)
	for address, want := range map[string]string{
		"https://API.github.com./gists": "github", "https://api.github.com.example.net/gists": "http", "https://example.net/api.github.com/gists": "http",
		"https://api.github.com@example.net/gists": "http", "https://code.example.com/api/v4/user": "gitlab", "http://0xa9fea9fe/latest/api/token": "cloud",
		"search.example.com:9200/a": "elasticsearch", "https://a.b.s3.eu-west-1.amazonaws.com/c": "aws",
	} {
		if got := p.Explain("curl -X PUT " + address).Act.Actions[0].System; got != want {
			t.Errorf("%s: got %q, want %q", address, got, want)
		}
	}
}
