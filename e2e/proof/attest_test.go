//go:build e2e

package proof

import (
	"bytes"
	"encoding/base64"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/go-json-experiment/json"

	"github.com/caveat-gate/caveat/e2e/world"
)

func TestMain(m *testing.M) { world.Main(m) }

// An audit is a world whose log has a receipt. Its files are in the project.
type audit struct{ *world.World }

func newAudit(t *testing.T) audit {
	a := audit{world.New(t)}
	a.work()
	return a
}

func (a audit) work() { a.Run(a.Caveat, "exec", "--", "echo", "private") }

// attest saves an attestation as attested.json, and returns it and the root that the log had.
func (a audit) attest(args ...string) (document, root string) {
	_, root, _ = strings.Cut(a.Run(a.Caveat, "checkpoint"), ":")
	document = a.Run(a.Caveat, append([]string{"attest"}, args...)...)
	a.Write("shop/attested.json", document)
	return document, root
}

// rejects requires that a program fails, and says why.
func (a audit) rejects(why, program string, args ...string) {
	a.T.Helper()
	if output, err := a.Command(program, args...).CombinedOutput(); err == nil || !strings.Contains(string(output), why) {
		a.T.Fatalf("%s %q should fail with %q, and gave %v:\n%s", program, args, why, err, output)
	}
}

func (a audit) says(want string, args ...string) {
	a.T.Helper()
	if output := a.Run(a.Caveat, args...); !strings.Contains(output, want) {
		a.T.Fatalf("caveat %q does not say %q:\n%s", args, want, output)
	}
}

func member[T any](t *testing.T, document, name string) (value T) {
	var members map[string]any
	world.Must(t, json.Unmarshal([]byte(document), &members))
	text, _ := json.Marshal(members[name])
	world.Must(t, json.Unmarshal(text, &value))
	return value
}

var otherRoot = strings.Repeat("ab", 32)

func TestCosignAcceptsTheEnvelope(t *testing.T) {
	a, cosign := newAudit(t), world.Installed(t, "CAVEAT_E2E_COSIGN")
	document, root := a.attest("--format", "dsse")
	a.Write("shop/caveat.pub", a.Run(a.Caveat, "key", "--pem"))
	verify := func(root string) []string {
		return []string{
			"verify-blob-attestation", "--key", "caveat.pub", "--signature", "attested.json", "--insecure-ignore-tlog", "--new-bundle-format=false",
			"--type", "https://github.com/caveat-gate/caveat/blob/main/docs/attestations.md#v1", "--digestAlg", "sha256", "--digest", root,
		}
	}
	a.Run(cosign, verify(root)...)
	a.says("Trusted      yes", "verify", "attested.json")
	a.rejects("no matching subject", cosign, verify(otherRoot)...)

	payload := member[[]byte](t, document, "payload")
	forged := bytes.ReplaceAll(payload, []byte(root), []byte(otherRoot))
	a.Write("shop/attested.json", strings.Replace(document, base64.StdEncoding.EncodeToString(payload), base64.StdEncoding.EncodeToString(forged), 1))
	a.rejects("signature", cosign, verify(otherRoot)...)
	a.rejects("signature", a.Caveat, "verify", "attested.json")
}

func TestDigitalBazaarAcceptsTheCredential(t *testing.T) {
	a := newAudit(t)
	script, err := filepath.Abs("testdata/credential.mjs")
	world.Must(t, err)
	verify := []string{script, world.Installed(t, "CAVEAT_E2E_DIGITAL_BAZAAR"), "attested.json"}
	a.attest("--format", "vc", "--with-body", a.Run(a.Caveat, "log")[:16])
	a.Run("node", verify...)
	document, root := a.attest("--format", "vc")
	a.Run("node", verify...)
	a.says(root, "verify", "attested.json")

	a.Write("shop/attested.json", strings.Replace(document, root, otherRoot, 1))
	a.rejects("Invalid signature", "node", verify...)
	a.rejects("signature", a.Caveat, "verify", "attested.json")
}

func TestOpenSSLStampsAndVerifies(t *testing.T) {
	a, up := newAudit(t), new(atomic.Bool)
	up.Store(true)
	document, root := a.attest("--format", "rfc3161", "--url", a.Authority(up))
	reply := member[[]byte](t, document, "timestamp")
	a.Write("shop/reply.tsr", string(reply))
	verify := []string{"ts", "-verify", "-in", "reply.tsr", "-CAfile", "root.pem", "-digest"}
	a.Run("openssl", append(verify, root)...)
	a.rejects("imprint mismatch", "openssl", append(verify, otherRoot)...)
	a.says("NOT CHECKED", "verify", "attested.json")
	a.says("leads to the root", "verify", "--authority", "root.pem", "attested.json")
	a.rejects("not from the authority", a.Caveat, "verify", "--authority", "other.pem", "attested.json")

	// It pins the log that it was made of, however that grows, and no other.
	a.work()
	a.Run(a.Caveat, "export", "bundle.jsonl")
	a.says("Test authority", "verify", "--attestation", "attested.json", "--authority", "root.pem", "bundle.jsonl")
	a.Run(a.Caveat, "exec", "--dir", "../other", "--", "true")
	a.rejects("not those of checkpoint", a.Caveat, "verify", "--dir", "../other", "--attestation", "attested.json")

	forged := bytes.Clone(reply)
	forged[len(forged)-1]++
	a.Write("shop/reply.tsr", string(forged))
	a.rejects("FAILED", "openssl", append(verify, root)...)
	a.Write("shop/attested.json", strings.Replace(document, base64.StdEncoding.EncodeToString(reply), base64.StdEncoding.EncodeToString(forged), 1))
	a.rejects("does not verify", a.Caveat, "verify", "attested.json")
}

func TestAFailedAttestationIsAnIncidentAndIsRetried(t *testing.T) {
	a, up := newAudit(t), new(atomic.Bool)
	address := a.Authority(up) + "/secret-key"
	a.rejects("503", a.Caveat, "attest", "--format", "rfc3161", "--url", address)
	a.rejects("503", a.Caveat, "attest", "--due")
	up.Store(true)
	a.Write("shop/attested.json", a.Run(a.Caveat, "attest", "--due"))
	a.Run(a.Caveat, "verify", "--authority", "root.pem", "--attestation", "attested.json")
	if output := a.Run(a.Caveat, "attest", "--due"); output != "" || strings.Contains(a.Run(a.Caveat, "log", "--json"), "secret-key") {
		t.Errorf("it was done again, or its address is in the log: %s", output)
	}
	a.ExpectLog("call allow", "closure succeeded", "incident", "attestation")
}

func TestTheServerAttestsOnASchedule(t *testing.T) {
	a, up := newAudit(t), new(atomic.Bool)
	a.Write(".caveat/config.toml", "posture = \"external_assurance\"\n[attest]\nformat = \"rfc3161\"\nevery = \"1s\"\nurl = \""+a.Authority(up)+"\"\n")
	server, output := a.Command(a.Caveat, "serve", "--listen", "127.0.0.1:0"), new(world.Screen)
	server.Stdout, server.Stderr = output, output
	world.Must(t, server.Start())
	t.Cleanup(func() { _ = server.Wait() })
	output.Await(t, "503")
	up.Store(true)
	output.Await(t, "attested")
	kept, _ := filepath.Glob(filepath.Join(a.Home, ".caveat/attestations/*.json"))
	a.Run(a.Caveat, "verify", "--authority", "root.pem", "--attestation", kept[0])
}

func (a audit) chain(args ...string) string {
	anvil, output := a.Command(world.Installed(a.T, "CAVEAT_E2E_ANVIL"), append(args, "--port", "0")...), new(world.Screen)
	anvil.Stdout, anvil.Stderr = output, os.Stderr
	world.Must(a.T, anvil.Start())
	a.T.Cleanup(func() { _ = anvil.Wait() })
	output.Await(a.T, "Listening on 127.0.0.1:")
	return "http://" + regexp.MustCompile(`127\.0\.0\.1:\d+`).FindString(output.String())
}

func TestAnvilHoldsTheAnchor(t *testing.T) {
	a := newAudit(t)
	address := a.chain("--block-time", "1")
	document, root := a.attest("--format", "evm", "--url", address)
	sent := a.Run(world.Installed(t, "CAVEAT_E2E_CAST"), "tx", member[map[string]string](t, document, "anchor")["transaction"], "input", "--rpc-url", address)
	if !strings.HasSuffix(sent, root) {
		t.Fatalf("the chain holds %s, not %s", sent, root)
	}
	a.says("holds it", "verify", "--url", address, "attested.json")
	a.says("NOT CHECKED", "verify", "attested.json")
	a.rejects("no block", a.Caveat, "verify", "--url", a.chain(), "attested.json")
	a.Write("shop/attested.json", strings.Replace(document, root, otherRoot, 1))
	a.rejects("signature", a.Caveat, "verify", "--url", address, "attested.json")
}
