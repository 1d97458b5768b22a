//go:build e2e

package gateway

import (
	"bufio"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os/exec"
	"regexp"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/go-json-experiment/json"

	"github.com/caveat-gate/caveat/e2e/world"
)

func TestMain(m *testing.M) { world.Main(m) }

const (
	// The first of the accounts that every Anvil chain starts with, and its published key.
	account = "0xf39fd6e51aad88f6f4ce6ab8827279cfffb92266"
	key     = "0xac0974bec39a17e36ba4a6b4d238ff944bacb478cbed5efcae784d7bf4f2ff80"
	payee   = "0x00000000000000000000000000000000000000ab"
)

var (
	listening = regexp.MustCompile(`127\.0\.0\.1:\d+`)
	approval  = regexp.MustCompile(`caveat approve ([0-9a-f]+)`)
)

// serve starts a server, and returns the address that it prints and a way to kill it.
func serve(t *testing.T, cmd *exec.Cmd) (url string, kill func()) {
	output, err := cmd.StdoutPipe()
	world.Must(t, err)
	cmd.Stderr = cmd.Stdout
	world.Must(t, cmd.Start())
	kill = sync.OnceFunc(func() { _, _ = cmd.Process.Kill(), cmd.Wait() })
	t.Cleanup(kill)
	var said string
	for lines := bufio.NewScanner(output); lines.Scan(); said += lines.Text() + "\n" {
		if address := listening.FindString(lines.Text()); address != "" {
			go io.Copy(io.Discard, output) //nolint:errcheck // it ends with the server
			return "http://" + address, kill
		}
	}
	t.Fatalf("%v did not start:\n%s", cmd, said)
	return "", nil
}

type chain struct {
	*world.World
	t          *testing.T
	node, cast string
}

func newChain(t *testing.T) *chain {
	c := &chain{World: world.New(t), t: t, cast: world.Installed(t, "CAVEAT_E2E_CAST")}
	c.node, _ = serve(t, c.Command(world.Installed(t, "CAVEAT_E2E_ANVIL"), "--port", "0"))
	return c
}

func (c *chain) gateway(args ...string) (url string, kill func()) {
	return serve(c.t, c.Command(c.Caveat, append([]string{"gateway", "--listen", "0"}, args...)...))
}

// refused requires that cast fails and shows the text, and returns the approval's id if it shows one.
func (c *chain) refused(shown string, args ...string) string {
	c.t.Helper()
	output, err := c.Command(c.cast, args...).CombinedOutput()
	if err == nil || !strings.Contains(string(output), shown) {
		c.t.Fatalf("cast %q: want a failure that says %q, got %v\n%s", args, shown, err, output)
	}
	if match := approval.FindSubmatch(output); match != nil {
		return string(match[1])
	}
	return ""
}

func (c *chain) expectPaid(ether string) {
	c.t.Helper()
	if got := c.Run(c.cast, "balance", payee, "--rpc-url", c.node); got != c.Run(c.cast, "to-wei", ether) {
		c.t.Fatalf("the payee has %s wei, want %s ether", got, ether)
	}
}

func TestHeldTransferMovesNothingAndApprovedOneMovesOnce(t *testing.T) {
	for name, signer := range map[string][]string{
		"signed by the node": {"--unlocked", "--from", account},
		"EIP-1559":           {"--private-key", key},
		"legacy":             {"--private-key", key, "--legacy"},
		"EIP-7702":           {"--private-key", key, "--auth", payee},
	} {
		t.Run(name, func(t *testing.T) {
			c := newChain(t)
			url, _ := c.gateway("--wallet", c.node)
			send := append([]string{"send", payee, "--value", "1ether", "--rpc-url", url}, signer...)
			summary := "sends 1 ETH to " + payee
			id := c.refused(summary+" on a development chain (chain 31337), from "+account, send...)
			c.expectPaid("0")
			c.Confirm(summary, "approve", id)
			c.refused("sends 2 ETH", append([]string{"send", payee, "--value", "2ether", "--rpc-url", url}, signer...)...)
			c.Run(c.cast, send...)
			c.expectPaid("1")
			c.refused(summary, send...)
			c.expectPaid("1")
			c.Run(c.Caveat, "verify")
		})
	}
}

func TestApprovalOutlastsARestartAndARiseInFees(t *testing.T) {
	c := newChain(t)
	c.Write(".caveat/config.toml", fmt.Sprintf("[upstreams.local]\nurl = %q\nsystem = \"ethereum\"\nfee_allowance = \"0.001 ether\"\n", c.node))
	send := func(url, price string) []string {
		return []string{"send", payee, "--value", "1ether", "--private-key", key, "--gas-price", price, "--rpc-url", url + "/local"}
	}
	url, kill := c.gateway()
	c.Confirm("at most 0.001 ETH", "approve", c.refused("holding", send(url, "2gwei")...))
	kill()
	url, _ = c.gateway()
	c.refused("at most 0.021 ETH", send(url, "1000gwei")...)
	c.Run(c.cast, send(url, "3gwei")...)
	c.expectPaid("1")
}

func TestCapHoldsAcrossProcessesAndRestarts(t *testing.T) {
	c := newChain(t)
	c.Write(".caveat/config.toml", "[wallet]\nunattended = true\n[[wallet.caps]]\namount = \"3.5 ether\"\nwindow = \"24h\"\n")
	send := func(url, from string) []string {
		return []string{"rpc", "eth_sendTransactionSync", `{"from":"` + from + `","to":"` + payee + `","value":"0xde0b6b3a7640000"}`, "--rpc-url", url}
	}
	first, kill := c.gateway("--wallet", c.node)
	second, _ := c.gateway("--wallet", c.node, "--session", "another")
	var group sync.WaitGroup
	// Each has its own account, since Anvil gives parallel calls from one the same nonce.
	var accounts []string
	world.Must(t, json.Unmarshal([]byte(c.Run(c.cast, "rpc", "eth_accounts", "--rpc-url", first)), &accounts))
	for i, from := range accounts {
		group.Go(func() { _ = c.Command(c.cast, send([]string{first, second}[i%2], from)...).Run() })
	}
	group.Wait()
	c.expectPaid("3")
	kill()
	first, _ = c.gateway("--wallet", c.node)
	c.refused("the wallet's cap is 3.5", send(first, account)...)
	c.expectPaid("3")
}

// A node repeats each payee in its answers, which must not make the session look steered.
func TestUnattendedPaymentsGoOnPassing(t *testing.T) {
	c := newChain(t)
	c.Write(".caveat/config.toml", "[wallet]\nunattended = true\n[[wallet.caps]]\namount = \"20 ether\"\nwindow = \"24h\"\n")
	url, _ := c.gateway("--wallet", c.node)
	for i := range 6 {
		to := fmt.Sprintf("0x%040x", 0xab+i)
		c.Run(c.cast, "rpc", "eth_fillTransaction", `{"from":"`+account+`","to":"`+to+`"}`, "--rpc-url", url)
		for range 2 {
			c.Run(c.cast, "send", to, "--value", "1ether", "--private-key", key, "--rpc-url", url)
		}
	}
	c.expectPaid("2")
}

// deny has a command judged, which is never run, and denies it as a person would.
func deny(w *world.World, command string) {
	event, err := json.Marshal(map[string]string{"runtime": "shell", "session": "s1", "command": command})
	world.Must(w.T, err)
	check := w.Command(w.Caveat, "check")
	check.Stdin = strings.NewReader(string(event) + "\n")
	answer, _ := check.Output() // it exits 2 when it asks
	var held struct {
		Approval string `json:"approval"`
	}
	world.Must(w.T, json.Unmarshal(answer, &held))
	w.Run(w.Caveat, "deny", held.Approval)
}

func TestTransferDeniedInTheShellIsRefused(t *testing.T) {
	c := newChain(t)
	deny(c.World, "cast send "+payee+" --value 1ether --rpc-url https://rpc.example.com")
	for session, shown := range map[string]string{"s1": "A person denied this", "s2": "holding"} {
		url, _ := c.gateway("--wallet", c.node, "--session", session)
		c.refused(shown, "send", payee, "--value", "1ether", "--private-key", key, "--rpc-url", url)
	}
	c.expectPaid("0")
}

func counter(t *testing.T) (*httptest.Server, *atomic.Int32) {
	var count atomic.Int32
	server := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { count.Add(1) }))
	t.Cleanup(server.Close)
	return server, &count
}

func request(t *testing.T, method, url, session string) (int, string) {
	r, err := http.NewRequestWithContext(t.Context(), method, url, nil)
	world.Must(t, err)
	r.Header.Set("Caveat-Session", session)
	response, err := http.DefaultClient.Do(r)
	world.Must(t, err)
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	world.Must(t, err)
	return response.StatusCode, string(body)
}

// A local server that counts its requests stands in for GitHub.
func TestMergeDeniedInTheShellIsRefused(t *testing.T) {
	w := world.New(t)
	github, reached := counter(t)
	url, _ := serve(t, w.Command(w.Caveat, "gateway", "--listen", "0", "--upstream", github.URL, "--system", "github"))
	deny(w, "gh pr merge 12 --repo acme/shop")
	url += "/repos/acme/shop/pulls/12/merge"
	if status, body := request(t, "PUT", url, "s1"); status != http.StatusForbidden || !strings.Contains(body, "A person denied this") {
		t.Fatalf("in the same session: %d %s", status, body)
	}
	_, body := request(t, "PUT", url, "s2")
	if !strings.Contains(body, "holding") || reached.Load() != 0 {
		t.Fatalf("in another session: %s, and %d requests went through", body, reached.Load())
	}
	w.Confirm("acme/shop", "approve", approval.FindStringSubmatch(body)[1])
	if status, body := request(t, "PUT", url, "s2"); status != http.StatusOK || reached.Load() != 1 {
		t.Fatalf("once approved: %d %s", status, body)
	}
}

func TestProxyVariablesAreIgnored(t *testing.T) {
	w := world.New(t)
	upstream, reached := counter(t)
	proxy, diverted := counter(t)
	// Go never sends loopback to a proxy, and does send this other name for it.
	cmd := w.Command(w.Caveat, "gateway", "--listen", "0", "--upstream", strings.Replace(upstream.URL, "127.0.0.1", "0.0.0.0", 1))
	cmd.Env = append(cmd.Env, "HTTP_PROXY="+proxy.URL, "http_proxy="+proxy.URL, "ALL_PROXY="+proxy.URL)
	url, _ := serve(t, cmd)
	if status, body := request(t, "GET", url, ""); status != http.StatusOK || reached.Load() != 1 || diverted.Load() != 0 {
		t.Fatalf("%d %s: the upstream got %d requests, and the proxy %d", status, body, reached.Load(), diverted.Load())
	}
}

// A script that keeps what it is sent stands in for GitHub's MCP server.
func TestMergeDeniedInTheShellIsRefusedThroughMCP(t *testing.T) {
	const call = `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"merge_pull_request","arguments":{"owner":"acme","repo":"shop","pullNumber":12}}}`
	w := world.New(t)
	deny(w, "gh pr merge 12 --repo acme/shop")
	for session, denied := range map[string]bool{"s1": true, "s2": false} {
		proxy, answers := w.Command(w.Caveat, "mcp", "--session", session, "--name", "github", "--", "sh", "-c", "cat >> received"), new(world.Screen)
		proxy.Stdout = answers
		calls, err := proxy.StdinPipe()
		world.Must(t, err)
		world.Must(t, proxy.Start())
		_, err = io.WriteString(calls, call+"\n")
		world.Must(t, err)
		answers.Await(t, "caveat approve")
		world.Must(t, calls.Close())
		world.Must(t, proxy.Wait())
		if strings.Contains(answers.String(), "A person denied this") != denied || strings.Contains(w.Run("cat", "received"), "tools/call") {
			t.Fatalf("in session %s: %s", session, answers)
		}
	}
}
