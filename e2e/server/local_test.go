//go:build e2e

package server_test

import (
	"bufio"
	"crypto/x509"
	"encoding/pem"
	"net/http"
	"net/http/cookiejar"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/caveat-gate/caveat/e2e/server/team"
	"github.com/caveat-gate/caveat/e2e/world"
)

// startServe runs caveat serve with no terminal until the test ends, and returns its sign-in link.
func startServe(t *testing.T, w *world.World, args ...string) string {
	cmd := w.Command(w.Caveat, append([]string{"serve", "--listen", "0"}, args...)...)
	cmd.Stderr, cmd.Cancel = t.Output(), func() error { return cmd.Process.Signal(syscall.SIGTERM) }
	lines := bufio.NewScanner(must(cmd.StdoutPipe()))
	world.Must(t, cmd.Start())
	t.Cleanup(func() { _ = cmd.Wait() })
	for lines.Scan() {
		if link := strings.TrimSpace(lines.Text()); strings.HasPrefix(link, "http") {
			return link
		}
	}
	t.Fatal("it printed no link")
	return ""
}

func statusOf(response *http.Response, err error) int {
	defer must(response, err).Body.Close()
	return response.StatusCode
}

func TestOnePersonApprovesThroughTheirOwnServer(t *testing.T) {
	w := world.New(t)
	link := startServe(t, w)
	site, _, _ := strings.Cut(link, "/signin")
	check := func() object {
		cmd := w.Command(w.Caveat, "check")
		cmd.Stdin = strings.NewReader(`{"runtime": "shell", "command": "git push origin main", "session": "s"}`)
		answer, _ := cmd.Output() // it exits 2 when it asks
		return parse(string(answer))
	}
	approve := site + "/api/v1/approvals/" + check()["approval"].(string) + "/approve"
	owner := &http.Client{Jar: must(cookiejar.New(nil))}
	expect(t, "approving before signing in", statusOf(owner.Post(approve, "", nil)), 401)
	expect(t, "signing in", statusOf(owner.Get(link)), 200)
	expect(t, "approving", statusOf(owner.Post(approve, "", nil)), 200)
	expect(t, "the retry", check()["decision"], any("allow"))
	w.ExpectLog("call ask", "approval", "call allow lease")
}

func TestServeRefusesBeneathAnAgent(t *testing.T) {
	// A shell under the host's name stands in for the host.
	w := world.New(t)
	host := filepath.Join(w.Home, "claude")
	world.Must(t, os.WriteFile(host, must(os.ReadFile("/bin/bash")), 0o700))
	const script = `"$1" hook claude <<< '{"hook_event_name": "UserPromptSubmit", "session_id": "s", "prompt": "hello"}'; timeout 20 "$1" serve --listen 0; true`
	if output := w.Run(host, "-c", script, "claude", w.Caveat); !strings.Contains(output, "beneath an agent") || strings.Contains(output, "signin") {
		t.Errorf("it printed %s", output)
	}
}

func TestEnrollingOverTLS(t *testing.T) {
	// This is only for its certificate, which is good for 127.0.0.1.
	issuer := httptest.NewTLSServer(nil)
	issuer.Close()
	operator, laptop, database := world.New(t), world.New(t), team.StartPostgres(t).NewDatabase(t)
	operator.Write("cert.pem", string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: issuer.Certificate().Raw})))
	operator.Write("key.pem", string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: must(x509.MarshalPKCS8PrivateKey(issuer.TLS.Certificates[0].PrivateKey))})))
	certificate := operator.Home + "/cert.pem"
	site, _, _ := strings.Cut(startServe(t, operator, "--database", database, "--tls-cert", certificate, "--tls-key", operator.Home+"/key.pem"), "/signin")
	token := operator.Run(operator.Caveat, "admin", "add", "laptop", "--database", database)
	enrol := func(w *world.World, args ...string) string {
		cmd := w.Command(w.Caveat, append([]string{"enrol"}, args...)...)
		cmd.Stdin = strings.NewReader(token)
		output, _ := cmd.CombinedOutput()
		return string(output)
	}
	t.Cleanup(func() { team.StopShipping(laptop) })
	for _, step := range [][2]string{
		{enrol(laptop, site), "certificate"},
		{enrol(laptop, site, "--ca", certificate), "Enrolled as laptop"},
		{enrol(laptop, site, "--ca", certificate), "already enrolled"},
		{enrol(operator, site, "--ca", certificate), "another machine"},
		{hook(laptop, "1", "ls") + laptop.Run(laptop.Caveat, "sync"), "holds 1 receipts of laptop"},
	} {
		if !strings.Contains(step[0], step[1]) {
			t.Errorf("got %q, want %q in it", step[0], step[1])
		}
	}
}
